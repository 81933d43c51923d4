"""An item as an editor has it: every highlight, hidden ones too, with its edits."""

from collections.abc import Iterable
from typing import NamedTuple

from rexha_backend.desk.messages import Polarity
from rexha_backend.digest import digest
from rexha_backend.edits.overlay import Edited, wording_of
from rexha_backend.errors import NotFound
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.lookup.profiles import Profile, load_unedited
from rexha_backend.store import Connection
from rexha_backend.store.lookups import find_items
from rexha_backend.store.overviews import Status


class DeskItem(NamedTuple):
    family_id: str  # a variant's edits are its parent's
    profile: Profile  # before its edits
    highlights: dict[str, Edited]  # by id, the pinned first

    @property
    def status(self) -> Status:
        return self.profile.overlay.status(list(self.highlights.values()))

    @property
    def wordings(self) -> dict[str, str]:
        """What approving the item approves."""
        return {id_: wording_of(each.highlight) for id_, each in self.highlights.items() if not each.hidden}

    @property
    def seen(self) -> str:
        return digest(sorted(self.wordings.items()))[:12]

    def highlight(self, highlight_id: str) -> Edited:
        if highlight_id not in self.highlights:
            raise NotFound(
                f"Item {self.profile.id!r} has no highlight {highlight_id!r}, or no longer has it."
            )
        return self.highlights[highlight_id]


def open_items(conn: Connection, item_ids: Iterable[str]) -> dict[str, DeskItem]:
    """Those that exist, by id."""
    rows = find_items(conn, item_ids)
    profiles = load_unedited(conn, "item", rows.values(), "", None)
    found = {}
    for item_id, row in rows.items():
        profile = profiles[row.key]
        edited = profile.overlay.over(profile.tally.highlights)
        found[item_id] = DeskItem(row.owner_id, profile, {each.original.id: each for each in edited})
    return found


def open_item(conn: Connection, item_id: str) -> DeskItem:
    if item := open_items(conn, [item_id]).get(item_id):
        return item
    raise NotFound(f"There is no item {item_id!r}.")


def polarity_of(highlight: Highlight) -> Polarity:
    return "praise" if highlight.polarity > 0 else "complaint"
