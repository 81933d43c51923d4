"""What a writer is asked, and the default one: a small model that words one group at a time."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rexha_backend.adapters import shipped
from rexha_backend.llm import open_generator
from rexha_backend.llm.chat import Usage
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.llm.tokens import Tokens
from rexha_backend.reading.opinions import Opinion
from rexha_backend.settings import Settings

NONE = "none"
REPLY_PARTS, REPLY_TOKENS = 3, 40
CONTEXT_WORDS = 6  # on each side of a span


class Worded(NamedTuple):
    statement: str = ""  # empty: the group says nothing that a shop should show
    label: str = ""
    topic: str = ""  # completes "it is praised for its"
    worth: int = 0  # by a strong writer's own judgement, from 1 for a generic statement to 3


Excerpt = tuple[Opinion, ...]  # what a writer is shown of one group, the most typical first


class Commission(NamedTuple):
    title: str
    groups: Sequence[Excerpt]
    language: str = ""  # for a strong writer, if it is to write in one from quotes in any
    needs_several: bool = False  # what only one author says will not be shown


class Writer(ABC):
    recipe: str
    """Changes whenever the same quotes could give another statement."""
    num_quotes: int
    """The most that it is shown of a group."""
    is_strong: bool
    """It sees all of a commission's groups at once, and may be slow or cost money."""

    def __init__(self) -> None:
        self.usage = Usage()

    @abstractmethod
    def write(self, commissions: Sequence[Commission]) -> list[list[Worded | None]]:
        """An answer for each group, or None where the model's reply was unusable."""

    @abstractmethod
    def close(self) -> None: ...


def marked(opinion: Opinion, context_words: int) -> str:
    """The span in braces, among its nearest words. A sentence that has braces of its own is never used."""
    before = opinion.quote[: opinion.start].split(" ")[-context_words - 1 :]
    after = opinion.quote[opinion.end :].split(" ")[: context_words + 1]
    return f"{' '.join(before)}{{{opinion.span}}}{' '.join(after)}"


def prompt_lines(excerpt: Excerpt) -> list[str]:
    quotes = [marked(opinion, CONTEXT_WORDS) for opinion in excerpt]
    return ["Praise" if excerpt[0].polarity > 0 else "Complaint", *quotes]


def prompt_ids(excerpt: Excerpt, tokens: Tokens) -> Ids:
    return tokens.plain("\n".join([*prompt_lines(excerpt), "Point:"]))


def answer_text(worded: Worded) -> str:
    return " " + (" | ".join(filter(None, [worded.statement, worded.label, worded.topic])) or NONE)


class ShippedWriter(Writer):
    """Loads nothing until a group needs it."""

    num_quotes, is_strong = 5, False

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings, self._adapter = settings, shipped("writer")
        self.recipe = f"writer-3 {self._adapter.digest}"

    @cached_property
    def _model(self) -> tuple[Tokens, Generator]:
        folder = self._adapter.merged(self._settings)
        return Tokens(folder), open_generator(folder, self._settings)

    def write(self, commissions: Sequence[Commission]) -> list[list[Worded | None]]:
        (tokens, generator), started = self._model, time.monotonic()
        prompts = [prompt_ids(group, tokens) for each in commissions for group in each.groups]
        outputs = generator.generate(Request(ids, REPLY_TOKENS, tokens.end_id) for ids in prompts)
        self.usage.calls += len(prompts)
        self.usage.prompt_tokens += sum(map(len, prompts))
        self.usage.completion_tokens += sum(map(len, outputs))
        self.usage.seconds += time.monotonic() - started
        answers = (self._parse(tokens.decode(ids), len(ids) >= REPLY_TOKENS) for ids in outputs)
        return [[next(answers) for _ in each.groups] for each in commissions]

    def _parse(self, reply: str, truncated: bool) -> Worded | None:
        self.usage.truncated += truncated
        parts = [part.strip() for part in reply.split("|")]
        if parts[0] == NONE:
            return Worded()
        if truncated or len(parts) != REPLY_PARTS:
            return None
        statement, label, topic = parts
        return Worded(statement, label, topic)

    def close(self) -> None:
        if "_model" in vars(self):
            self._model[1].close()
