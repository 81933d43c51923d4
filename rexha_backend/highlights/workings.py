"""What the models have already said about one item, so that a new review repeats none of their work."""

from collections.abc import Collection

from pydantic import BaseModel

from rexha_backend.highlights.critic import Criticism
from rexha_backend.types import Record


class Statement(Record):
    """The writer's answer for one group."""

    text: str  # empty if the group says nothing that a shop should show
    label: str
    topic: str = ""
    worth: int = 0  # see `Worded`
    passed: bool  # the gate
    # The checker's probabilities:
    sound: float = 0.0
    natural: float = 0.0
    telling: float = 0.0
    health: bool
    sources: tuple[int, ...]  # the keys of all the reviews in its prompt

    @property
    def is_declined(self) -> bool:
        """The writer found nothing in the group."""
        return self.passed and not self.text


class Workings(BaseModel):
    statements: dict[str, Statement] = {}  # by a digest of the writer and the quotes
    answers: dict[str, float] = {}  # probabilities, by a digest of the checker and the question
    criticisms: dict[str, Criticism] = {}  # by a digest of the critic and the line
    members: dict[str, list[str]] = {}  # see `ids.Members`; unlike the profile, they outlive an erasure
    # The same, of ids whose group has gone though some of its opinions stay.
    dormant: dict[str, list[str]] = {}

    def within(self, review_keys: Collection[int]) -> "Workings":
        """Without the statements whose prompt held any other review."""
        kept = {
            key: each for key, each in self.statements.items() if all(k in review_keys for k in each.sources)
        }
        return self.model_copy(update={"statements": kept})
