"""An item's edits, laid over its stored highlights. No profile holds an edit, so no build loses one."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from rexha_backend.digest import digest
from rexha_backend.highlights.highlight import Highlight, names
from rexha_backend.store.edits import StoredEdit
from rexha_backend.store.overviews import Status
from rexha_backend.types import Evidence, EvidenceKind

PINNED_MERIT = 50.0  # more than agreement or taste can give, and less than a shopper's stated interest


def wording_of(highlight: Highlight) -> str:
    """A digest of all that an approval is of. Counts and quotes may change under it."""
    return digest(highlight.text, highlight.label, highlight.polarity)[:12]


def reworded(highlight: Highlight, statement: str, label: str) -> Highlight:
    """Without a `statement`, only the label changes. A feature's is its new name."""
    wording = {"statement": statement, "quoted": False} if statement else {}
    wording |= {"topic": statement} if statement and highlight.named else {}
    return highlight.model_copy(update=wording | {"label": label})


class Edited(NamedTuple):
    """One highlight, as its edits leave it."""

    highlight: Highlight
    original: Highlight
    place: int  # among the stored highlights
    status: Literal["unreviewed", "approved", "changed"]
    edits: tuple[StoredEdit, ...]  # in force, oldest first

    @property
    def pinned(self) -> bool:
        return any(edit.action == "pin" for edit in self.edits)

    @property
    def hidden(self) -> bool:
        return any(edit.action == "hide" for edit in self.edits)


class Overlay(NamedTuple):
    edits: Sequence[StoredEdit] = ()  # those that have not been undone, oldest first
    approved_only: bool = False

    @property
    def approves_item(self) -> bool:
        return any(edit.action == "approve_item" for edit in self.edits)

    @property
    def withholds_facts(self) -> bool:
        """A text made of catalogue facts has no highlight to approve, so it waits for the item's approval."""
        return self.approved_only and not self.approves_item

    def pins(self, highlight: Highlight) -> bool:
        return any(edit.action == "pin" and edit.target == highlight.id for edit in self.edits)

    def over(self, highlights: Sequence[Highlight]) -> list[Edited]:
        """All of them, the pinned first."""
        return sorted(map(self._edited, highlights, range(len(highlights))), key=lambda each: not each.pinned)

    def shown(self, highlights: Sequence[Highlight]) -> dict[int, Highlight]:
        """What shoppers may be told, in order, by each one's place among the stored highlights."""
        shown, edited = {}, self.over(highlights)
        hidden = " ".join(each.original.text for each in edited if each.hidden and not each.original.named)
        for each in edited:
            if each.hidden or (self.approved_only and each.status != "approved"):
                continue
            highlight = each.highlight
            if highlight.named and not each.edits and names(hidden, highlight.statement):
                continue  # it would bring back the subject of what the editor hid
            is_checked = self.approved_only or highlight != each.original
            if is_checked and not names(f"{highlight.text} {highlight.label}", highlight.topic):
                # A link would show the topic, which the editor has not seen.
                highlight = highlight.model_copy(update={"topic": ""})
            if each.pinned:
                highlight = highlight.model_copy(update={"merit": highlight.merit + PINNED_MERIT})
            if self.approved_only and highlight.quoted:
                highlight = _ApprovedQuote.model_construct(**dict(highlight))
            shown[each.place] = highlight
        return shown

    def status(self, edited: Sequence[Edited]) -> Status:
        """The item's. A highlight that arrives after the item's approval is a change."""
        statuses = {each.status for each in edited if not each.hidden}
        if not edited:
            return "empty"
        if statuses <= {"approved"}:
            return "approved"
        return "changed" if "changed" in statuses or self.approves_item else "unreviewed"

    def _edited(self, original: Highlight, place: int) -> Edited:
        own = [edit for edit in self.edits if edit.target == original.id or original.id in edit.approves]
        standing = tuple(edit for edit in own if not edit.has_lost_ground)
        last = next((edit for edit in reversed(standing) if edit.action == "reword"), None)
        highlight = reworded(original, last.statement, last.label) if last else original
        approved = {edit.approves[original.id] for edit in own if edit.approves}
        if not approved:
            return Edited(highlight, original, place, "unreviewed", standing)
        still = wording_of(highlight) in approved
        return Edited(highlight, original, place, "approved" if still else "changed", standing)


NO_EDITS = Overlay()


class _ApprovedQuote(Highlight):
    """If its quote is blocked, no other may take that one's place unseen."""

    def admitted(self, admits: Callable[[Evidence], bool], kind: EvidenceKind) -> Highlight | None:
        return super().admitted(admits, kind) if admits(self.sources[0].evidence(kind)) else None
