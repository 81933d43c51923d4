"""The enabled plugins, acting as one."""

import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import entry_points

from rexha_backend.errors import Forbidden, InvalidInput, RexhaError
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.plugins.base import Call, Plugin
from rexha_backend.types import Evidence, EvidenceKind, Explanation, Query
from rexha_backend.workspace import Workspace

ENTRY_POINTS = "rexha.plugins"
# Never optional, so that no edit of the `plugins` setting can void a key or a block.
ALWAYS = ("keys", "blocklist")

log = logging.getLogger(__name__)


class Policy:
    def __init__(self, plugins: Mapping[str, Plugin], approved_only: bool = False) -> None:
        self._plugins = dict(plugins)
        self.approved_only = approved_only
        self.observes_answers = any(type(plugin).shown is not Plugin.shown for plugin in plugins.values())

    @contextmanager
    def around(self, call: Call) -> Iterator[None]:
        with ExitStack() as stack:
            for name, plugin in self._plugins.items():
                stack.enter_context(self._around(name, plugin, call))
            yield

    def shown(self, call: Call, explanations: Sequence[Explanation]) -> None:
        for name, plugin in self._plugins.items():
            with self._guard(name):
                plugin.shown(call, explanations)

    def revision(self) -> str:
        parts = []
        for name, plugin in self._plugins.items():
            with self._guard(name):
                if revision := plugin.revision():
                    parts.append(f"{name}={revision}")
        return ",".join(parts)

    def check(self, query: Query) -> None:
        for name, plugin in self._plugins.items():
            with self._guard(name):
                plugin.check(query)

    def allows(self, item_id: str) -> bool:
        """Whether the item may be recommended."""
        try:
            self.check(Query(item_id=item_id))
        except Forbidden:
            return False
        return True

    def admits(self, evidence: Evidence) -> bool:
        for name, plugin in self._plugins.items():
            with self._guard(name):
                if not plugin.admits(evidence):
                    return False
        return True

    def screen(self, highlights: Sequence[Highlight], kind: EvidenceKind) -> Sequence[Highlight | None]:
        """Each with only the sources that are admitted, or None if it is refused."""
        if not any(plugin.screens_evidence for plugin in self._plugins.values()):
            return highlights
        return [highlight.admitted(self.admits, kind) for highlight in highlights]

    def review(self, explanation: Explanation) -> Explanation:
        for name, plugin in self._plugins.items():
            with self._guard(name):
                explanation = Explanation.model_validate(plugin.review(explanation))
        return explanation

    def close(self) -> None:
        for plugin in self._plugins.values():
            plugin.close()

    @contextmanager
    def _around(self, name: str, plugin: Plugin, call: Call) -> Iterator[None]:
        """The plugin's hook, guarded on the way in and out. It sees the call's error, but cannot hide it."""
        hook = ExitStack()
        with self._guard(name):
            hook.enter_context(plugin.around(call))
        try:
            yield
        finally:
            with self._guard(name):
                hook.__exit__(*sys.exc_info())

    @contextmanager
    def _guard(self, name: str) -> Iterator[None]:
        try:
            yield
        except RexhaError:
            raise
        except Exception as error:
            log.exception("plugin %s failed", name)
            if self._plugins[name].fails_closed:
                raise RexhaError(f"The plugin {name!r} failed, so the request was refused.") from error


def load_policy(workspace: Workspace) -> Policy:
    installed = entry_points(group=ENTRY_POINTS)
    names = dict.fromkeys((*ALWAYS, *workspace.settings.plugins))
    if missing := sorted(names.keys() - installed.names):
        known = ", ".join(sorted(installed.names))
        raise InvalidInput(f"No plugin is installed as {', '.join(missing)}. Installed: {known}.")
    plugins = {name: installed[name].load()(workspace) for name in names}
    return Policy(plugins, workspace.settings.approved_only)
