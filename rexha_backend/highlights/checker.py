"""The learned checks of a statement: one model, which answers seven questions of a pair of texts."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from scipy.special import expit

from rexha_backend.adapters import shipped
from rexha_backend.retrieval.entailment import PairClassifier
from rexha_backend.settings import Settings
from rexha_backend.words import sentence, stems

# supports: would the author of this sentence agree that they made this statement?
# sound: is this statement, written from these quotes, grammatical and true to them?
# backs: does this catalogue text make the health, allergen or "free from" claim of this sentence?
# meets: does this highlight bear on what a shopper says that they want?
# disputes: does this sentence judge the statement's quality the other way?
# telling: how much more does this statement say than would fit any such item?
# natural: is this statement, read alone, clear and natural English?
Topic = Literal["supports", "sound", "backs", "meets", "disputes", "telling", "natural"]
THRESHOLDS: dict[Topic, float] = {
    "supports": 0.5,
    "sound": 0.33,
    "backs": 0.8,
    "meets": 0.6,
    "disputes": 0.5,
    "telling": 0.5,
    "natural": 0.5,
}
SOUND_QUOTES = 3


class Question(NamedTuple):
    topic: Topic
    premise: str
    claim: str

    @classmethod
    def supports(cls, quote: str, statement: str) -> "Question":
        return cls("supports", quote, sentence(statement))

    @classmethod
    def disputes(cls, quote: str, statement: str) -> "Question":
        """It costs nothing beside `supports`, since one reading of the pair answers both."""
        return cls("disputes", quote, sentence(statement))

    @classmethod
    def sound(cls, quotes: Sequence[str], statement: str) -> "Question":
        """There is room for the quotes that have most of the statement's words."""
        said = stems(statement)
        nearest = sorted(quotes, key=lambda quote: -len(stems(quote) & said))[:SOUND_QUOTES]
        return cls("sound", " ".join(nearest), f"Reviewers say {statement}.")

    @classmethod
    def telling(cls, statement: str) -> "Question":
        return cls("telling", "", f"Reviewers say {statement}.")

    @classmethod
    def natural(cls, statement: str) -> "Question":
        """It costs nothing beside `telling`."""
        return cls.telling(statement)._replace(topic="natural")

    @classmethod
    def backs(cls, catalogue: str, claim: str) -> "Question":
        return cls("backs", f"Catalogue: {catalogue}", claim)

    @classmethod
    def meets(cls, highlight: str, interest: str) -> "Question":
        return cls("meets", highlight, f"Wanted: {interest}")


class Checker:
    """Loads its model on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.recipe = f"checker-1 {shipped('checker').digest}"

    @cached_property
    def _classifier(self) -> PairClassifier:
        return PairClassifier(shipped("checker").merged(self._settings), self._settings)

    def probabilities(self, questions: Iterable[Question]) -> dict[Question, float]:
        """A claim too long to be read whole gets 0."""
        asked, topics = list(questions), list(THRESHOLDS)
        logits = self._classifier.logits([question[1:] for question in asked]) if asked else {}
        return {
            question: float(expit(logits[pair][topics.index(question.topic)])) if pair in logits else 0.0
            for question in asked
            for pair in [question[1:]]
        }
