"""What a round showed its graders, with the counts that it kept from them."""

from pathlib import Path

from rexha_backend.types import Record

KEY_FILE, SHEETS = "highlights-key.json", "sheets"
SHOWN, GRADED = 5, 3  # of an item's highlights


class Shown(Record):
    label: str
    text: str
    polarity: str
    quoted: bool
    reviewers: int


class Entry(Record):
    name: str  # on its sheet
    catalogue: str
    item_id: str
    title: str
    reviews: int
    highlights: list[Shown]
    explanation: str


class Key(Record):
    round: int
    summariser: str
    entries: list[Entry]

    @classmethod
    def read(cls, file: Path) -> "Key":
        return cls.model_validate_json(file.read_bytes())
