"""Whether a deletion, an edit, a block or an erasure has overtaken a text since it was begun.

Whoever holds texts, be it a call, a stream, a batch's journal or the cache, reads each pair's state
before its text is made, and compares it before the text is sent or kept.
"""

from collections.abc import Sequence
from importlib.metadata import version
from typing import NamedTuple

from rexha_backend.digest import digest
from rexha_backend.errors import NotReady, RexhaError
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.plugins import Policy
from rexha_backend.settings import TextSettings
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.store.withdrawals import withdrawals
from rexha_backend.types import Query
from rexha_backend.versions import PROMPT_RECIPE, active_version
from rexha_backend.workspace import Workspace

UNKNOWN = ""  # the state of a pair that does not exist, or cannot be seen from here


class Revision(NamedTuple):
    """All that a text is made from. A model switch alone overtakes nothing: the old text is still true."""

    model_version: str
    state: str  # a digest of the user's, the item's and the policy's revisions, and of `TextSettings`


class Stamp(NamedTuple):
    withdrawals: int
    state: str


class Freshness:
    """The rule. A subclass says where the facts come from; this class sees no withdrawal."""

    def withdrawals(self) -> int:
        """A number that changes with every deletion, edit of a review, block and erasure."""
        return 0

    def states(self, queries: Sequence[Query]) -> list[str]:
        return [UNKNOWN] * len(queries)

    def stamps(self, queries: Sequence[Query]) -> list[Stamp]:
        last = self.withdrawals()  # first, so that one that falls between the two reads is noticed later
        return [Stamp(last, state) for state in self.states(queries)]

    def changed(self, queries: Sequence[Query], states: Sequence[str]) -> list[bool]:
        """Whether any write has touched each pair since it had this state."""
        return [now == UNKNOWN or now != then for now, then in zip(self.states(queries), states, strict=True)]

    def overtaken(self, queries: Sequence[Query], stamps: Sequence[Stamp]) -> list[bool]:
        """For long runs: as `changed`, but a text stands for as long as nothing at all is withdrawn."""
        last = self.withdrawals()
        if all(stamp.withdrawals == last for stamp in stamps):
            return [False] * len(stamps)
        changed = self.changed(queries, [stamp.state for stamp in stamps])
        return [stamp.withdrawals != last and one for stamp, one in zip(stamps, changed, strict=True)]


class StoreFreshness(Freshness):
    """Reads the workspace's store. It loads no model, and any thread may ask."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue, policy: Policy) -> None:
        self._workspace = workspace
        self._catalogue = catalogue
        self._policy = policy
        text_settings = workspace.settings.model_dump_json(include=set(TextSettings.model_fields))
        self._recipe = f"{version('rexha')} {PROMPT_RECIPE} {text_settings}"

    def withdrawals(self) -> int:
        return self._workspace.store.latest(withdrawals)

    def states(self, queries: Sequence[Query]) -> list[str]:
        return [one.state if isinstance(one, Revision) else UNKNOWN for one in self.revisions(queries)]

    def revisions(self, queries: Sequence[Query]) -> list[Revision | RexhaError]:
        try:
            prompt = active_version(self._workspace).prompt
        except NotReady as error:
            return [error] * len(queries)
        shared = self._recipe + self._policy.revision()
        # Only the paper's prompt holds other pairs' reviews, whose erasure changes no revision here.
        if prompt == "paper":
            shared += str(self._workspace.store.latest(last_erasure))
        revisions: list[Revision | RexhaError] = []
        for own in self._catalogue.revisions(queries):
            if isinstance(own, RexhaError):
                revisions.append(own)
            else:
                model_version, _, subjects = own.rpartition(":")
                revisions.append(Revision(model_version, digest(shared, subjects)))
        return revisions
