"""An item, and how far the work on its highlights has come."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rexha_backend.highlights.critic import Criticisms
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight
from rexha_backend.highlights.voices import ReadReview, Voice
from rexha_backend.highlights.workings import Workings


class Item(NamedTuple):
    id: str
    title: str
    catalogue: Sequence[str]  # the sentences of its description, and its facts
    reviews: Sequence[ReadReview]  # the oldest first
    workings: Workings
    previous: Sequence[Highlight]

    @property
    def is_well_reviewed(self) -> bool:
        return len(self.reviews) >= WELL_REVIEWED


@dataclass
class Work:
    item: Item
    voices: list[Voice]
    groups: dict[str, Group] = field(default_factory=dict)  # by the key of their statement
    workings: Workings = field(default_factory=Workings)  # those still in use
    criticisms: Criticisms = field(default_factory=Criticisms)

    @property
    def unwritten(self) -> list[str]:
        return [key for key in self.groups if key not in self.workings.statements]

    @property
    def is_untouched(self) -> bool:
        """The writer has groups to word, and has worded none."""
        return bool(self.groups) and not self.workings.statements
