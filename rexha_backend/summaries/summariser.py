"""What the paper's tree of summaries asks of whatever writes its nodes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rexha_backend.llm.chat import Usage


@dataclass(frozen=True)
class Job:
    """Texts to merge. A part is a text with one statement a line, and the number of leaves beneath it."""

    kind: Literal["user", "item", "review"]
    title: str
    parts: tuple[tuple[str, int], ...]


class Summariser(ABC):
    recipe: str
    """Changes whenever the same job could give another text."""
    batch_size: int
    """Jobs between two saves, which is the most work that a crash loses."""

    def __init__(self) -> None:
        self.usage = Usage()

    @abstractmethod
    def leaf(self, summary: str, title: str = "", description: str = "") -> str:
        """A review's summary as a leaf. A user's tree also gives the reviewed item's catalogue text."""

    @abstractmethod
    def summarise(self, jobs: Sequence[Job]) -> list[str]:
        """One text for each job, never empty."""

    def close(self) -> None:  # noqa: B027 - most summarisers hold nothing
        """Free the model or the connections."""
