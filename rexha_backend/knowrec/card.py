"""What a trained KnowRec's folder holds besides weights."""

from functools import lru_cache
from pathlib import Path

from rexha_backend.knowrec.biases import FactBiases
from rexha_backend.knowrec.inputs import Inputs
from rexha_backend.knowrec.lexicon import Lexicon
from rexha_backend.knowrec.prominence import Prominence
from rexha_backend.types import Record

FILE = "knowrec.json"


class Card(Record):
    purchases: int
    lexicon: Lexicon
    biases: FactBiases
    prominence: Prominence = Prominence()

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=1), "utf-8")


@lru_cache(maxsize=4)
def load_model(folder: Path) -> tuple[Inputs, Card]:
    return Inputs(folder), Card.model_validate_json((folder / FILE).read_bytes())
