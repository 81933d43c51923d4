"""What a plugin can act on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from rexha_backend.processes.peers import Ends
from rexha_backend.types import Evidence, Explanation, Query
from rexha_backend.workspace import Workspace

Scope = Literal["read", "write", "admin"]


@dataclass
class Call:
    """One gRPC or HTTP call."""

    method: str
    scope: Scope = "read"
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    deadline: float | None = None  # as time.time()
    caller: str = "anonymous"  # the API key's name, once it has been checked
    last_erasure: int = 0  # in `shown`: the latest erasure that the explanations are known to respect
    ends: Ends | None = None  # of its connection


class Plugin:
    """Override the hooks you need. They may be called from several threads and processes."""

    fails_closed: ClassVar[bool] = True
    """Whether a fault in the plugin refuses the call. Observers, such as tracers, set this to False."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @contextmanager
    def around(self, call: Call) -> Iterator[None]:
        """Wrap a call to the server. Raise a RexhaError to refuse it."""
        yield

    def shown(self, call: Call, explanations: Sequence[Explanation]) -> None:
        """See explanations, cached ones too, just before the server sends them."""

    def revision(self) -> str:
        """Part of the cache key: it must change whenever the three hooks below would answer differently."""
        return ""

    def check(self, query: Query) -> None:
        """Raise a RexhaError to refuse one pair."""

    def admits(self, evidence: Evidence) -> bool:
        """Whether an explanation may rest on this evidence."""
        return True

    @property
    def screens_evidence(self) -> bool:
        """False spares a popular item's hundreds of quotes a call of `admits` each."""
        return type(self).admits is not Plugin.admits

    def review(self, explanation: Explanation) -> Explanation:
        """Return the finished explanation, changed or not."""
        return explanation

    def close(self) -> None:
        """Flush and release whatever the plugin holds."""


def withheld(explanation: Explanation) -> Explanation:
    """The same answer with nothing to show."""
    nothing: dict[str, object] = {
        "text": "",
        "label": "",
        "source": "none",
        "claims": (),
        "evidence": (),
        "caveats": (),
        "reasons": (),
        "disclosure": "",
    }
    nothing |= {"personalised": False, "notice": "A policy withheld the text."}
    return explanation.model_copy(update=nothing)
