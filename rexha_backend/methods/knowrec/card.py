"""What a trained KnowRec's folder holds besides weights."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.biases import FactBiases
from rexha_backend.methods.knowrec.inputs import Inputs, fact_name
from rexha_backend.methods.knowrec.lexicon import Described, Lexicon
from rexha_backend.methods.knowrec.prominence import Prominence, stated_facts
from rexha_backend.methods.rexha.fact_frames import plain_frame
from rexha_backend.types import Record

FILE = "knowrec.json"
SELDOM = 0.9  # a relation's mean place: see `Prominence`


class Card(Record):
    purchases: int
    lexicon: Lexicon
    biases: FactBiases
    prominence: Prominence
    spread: float = 0.0  # of shoppers' tastes: see `liking`
    summaries: frozenset[str] = frozenset()  # relations: see `learn_summaries`

    @cached_property
    def expected(self) -> set[str]:
        """The relations that descriptions often state."""
        return {name for name, place in self.prominence.relations.items() if place < SELDOM}

    @cached_property
    def vocabulary(self) -> str:
        """The words that a text may have besides names."""
        frames = [*self.lexicon.frames, *self.lexicon.cues, *map(plain_frame, self.prominence.relations)]
        return " ".join(["the", *frames, *(frame.split()[0].capitalize() for frame in ["the", *frames])])

    def is_telling(self, fact: Triple) -> bool:
        """Whether descriptions often state its relation, and few items have its value."""
        return (fact[0] in self.expected or not self.expected) and not self.is_common(fact)

    def is_common(self, fact: Triple) -> bool:
        return fact_name(fact) in self.prominence.common

    def worth(self, facts: Iterable[Triple]) -> float:
        """How early and often descriptions state their relations. The seldom stated are worth the same."""
        return sum(1 - min(self.prominence.relations.get(name, 1), SELDOM) for name in dict(facts))

    def ordered(self, item: Described) -> Described:
        """With its facts as the model is given them: those that its own description states come first."""
        description, title, facts = item
        return description, title, self.prominence.order(facts, stated_facts(item, self.lexicon.aliases))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=1), "utf-8")


@lru_cache(maxsize=4)
def load_model(folder: Path) -> tuple[Inputs, Card]:
    return Inputs(folder), Card.model_validate_json((folder / FILE).read_bytes())
