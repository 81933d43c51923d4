"""The learned checks of a statement: one model, which answers eight questions of a pair of texts."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from scipy.special import expit

from rexha_backend.adapters import shipped
from rexha_backend.highlights.critic import Critic
from rexha_backend.retrieval.entailment import PairClassifier
from rexha_backend.settings import Settings
from rexha_backend.words import clip, sentence, stems

# supports: would the author of this sentence agree that they made this statement?
# sound: is this statement, written from these quotes, grammatical and true to them?
# backs: does this catalogue text make the health, allergen or "free from" claim of this sentence?
# meets: does this highlight bear on what a shopper says that they want?
# disputes: does this sentence judge the statement's quality the other way?
# telling: how much more does this statement say than would fit any such item?
# natural: is this statement, read alone, clear and natural English?
# touches: does this sentence support all or half of this statement?
Topic = Literal["supports", "sound", "backs", "meets", "disputes", "telling", "natural", "touches"]
TOPICS: tuple[Topic, ...] = get_args(Topic)  # in the order of the model's outputs
THRESHOLDS: dict[Topic, float] = {"supports": 0.5, "sound": 0.2, "backs": 0.8, "meets": 0.6}
SOUND_QUOTES = 3
TITLE_CHARS = 80


class Question(NamedTuple):
    topic: Topic
    premise: str
    claim: str

    @classmethod
    def supports(cls, quote: str, statement: str) -> "Question":
        return cls("supports", quote, sentence(statement))

    @classmethod
    def stances(cls, quote: str, statement: str) -> tuple["Question", ...]:
        """One reading of the pair answers all three."""
        topics: tuple[Topic, ...] = "supports", "touches", "disputes"
        return tuple(cls.supports(quote, statement)._replace(topic=topic) for topic in topics)

    @classmethod
    def sound(cls, quotes: Sequence[str], statement: str) -> "Question":
        """There is room for the quotes that have most of the statement's words."""
        said = stems(statement)
        nearest = sorted(quotes, key=lambda quote: -len(stems(quote) & said))[:SOUND_QUOTES]
        return cls("sound", " ".join(nearest), f"Reviewers say {statement}.")

    @classmethod
    def telling(cls, title: str, statement: str) -> "Question":
        """Without the title, "the rocky road is a favorite" would seem to praise a part."""
        return cls("telling", clip(title, TITLE_CHARS), f"Reviewers say {statement}.")

    @classmethod
    def natural(cls, title: str, statement: str) -> "Question":
        """It costs nothing beside `telling`."""
        return cls.telling(title, statement)._replace(topic="natural")

    @classmethod
    def gate(cls, title: str, quotes: Sequence[str], statement: str) -> tuple["Question", ...]:
        return cls.sound(quotes, statement), cls.natural(title, statement), cls.telling(title, statement)

    @classmethod
    def backs(cls, catalogue: str, claim: str) -> "Question":
        return cls("backs", f"Catalogue: {catalogue}", claim)

    @classmethod
    def meets(cls, highlight: str, interest: str) -> "Question":
        return cls("meets", highlight, f"Wanted: {interest}")


class Checker:
    """Loads its model on first use, as does the `critic` that goes with it."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self.critic = settings, Critic(settings)
        self.recipe = f"checker-1 {shipped('checker').digest}"

    @cached_property
    def _classifier(self) -> PairClassifier:
        return PairClassifier(shipped("checker").merged(self._settings), self._settings)

    def probabilities(self, questions: Iterable[Question]) -> dict[Question, float]:
        """A claim too long to be read whole gets 0."""
        asked = list(questions)
        logits = self._classifier.logits([question[1:] for question in asked]) if asked else {}
        return {
            question: float(expit(logits[pair][TOPICS.index(question.topic)])) if pair in logits else 0.0
            for question in asked
            for pair in [question[1:]]
        }
