"""What a trained KnowRec's folder holds besides weights."""

from functools import cached_property, lru_cache
from pathlib import Path

from rexha_backend.methods.knowrec.biases import FactBiases
from rexha_backend.methods.knowrec.inputs import Inputs
from rexha_backend.methods.knowrec.lexicon import Lexicon
from rexha_backend.methods.knowrec.prominence import Prominence
from rexha_backend.types import Record

FILE = "knowrec.json"
SELDOM = 0.9  # a relation's mean place: see `Prominence`


class Card(Record):
    purchases: int
    lexicon: Lexicon
    biases: FactBiases
    prominence: Prominence

    @cached_property
    def expected(self) -> set[str]:
        """The relations that descriptions often state. A modifier, such as a genre, comes first or never."""
        often = {name for name, place in self.prominence.relations.items() if place < SELDOM}
        return often - self.lexicon.modifiers

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=1), "utf-8")


@lru_cache(maxsize=4)
def load_model(folder: Path) -> tuple[Inputs, Card]:
    return Inputs(folder), Card.model_validate_json((folder / FILE).read_bytes())
