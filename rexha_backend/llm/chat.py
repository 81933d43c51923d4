"""The chat models that write highlights and summaries: a local one, or one behind an endpoint."""

from collections.abc import Iterable
from functools import cached_property
from typing import Protocol

from pydantic import BaseModel

from rexha_backend.llm import open_generator
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.llm.endpoint import Endpoint, Refused, Reply, Turns
from rexha_backend.llm.tokens import Tokens
from rexha_backend.settings import WriterSettings

TEMPLATE_TOKENS = 64  # what a chat template that we cannot see may add


class ChatModel(Protocol):
    def count(self, turns: Turns) -> int:
        """The prompt's tokens, or an upper bound."""

    def complete_many(self, conversations: Iterable[Turns], max_tokens: int) -> list[Reply]: ...

    def close(self) -> None: ...


class Usage(BaseModel):
    """What a writer or a summariser has done. `nodes` are those of the paper's trees."""

    nodes: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    truncated: int = 0
    fallbacks: int = 0
    seconds: float = 0.0

    def count(self, reply: Reply) -> None:
        self.calls += 1
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        self.truncated += reply.truncated

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class LocalModel:
    """Loads nothing until a summary needs it."""

    def __init__(self, name: str, settings: WriterSettings) -> None:
        self._name, self._settings = name, settings
        self._generator: Generator | None = None

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self._name)

    def _ids(self, turns: Turns) -> Ids:
        return self.tokens.chat([(role, [text]) for role, text in turns])

    def count(self, turns: Turns) -> int:
        # A model whose own context is shorter than the setting has that much less room.
        return len(self._ids(turns)) + max(0, self._settings.summariser_context - self.tokens.context_length)

    def complete_many(self, conversations: Iterable[Turns], max_tokens: int) -> list[Reply]:
        self._generator = self._generator or open_generator(self._name, self._settings)
        requests = [Request(self._ids(turns), max_tokens, self.tokens.end_id) for turns in conversations]
        return [
            Reply(self.tokens.decode(ids).strip(), len(ids) >= max_tokens, len(request.input_ids), len(ids))
            for request, ids in zip(requests, self._generator.generate(requests), strict=True)
        ]

    def close(self) -> None:
        if self._generator:
            self._generator.close()


class RemoteModel(Endpoint):
    def count(self, turns: Turns) -> int:
        """The tokenizer is unknown, but no token is shorter than a byte."""
        return TEMPLATE_TOKENS + sum(len(text.encode()) for _, text in turns)

    def ask(self, turns: Turns, max_tokens: int) -> Reply:
        """One review that trips a content filter must not stop every build."""
        try:
            return super().ask(turns, max_tokens)
        except Refused:
            super().ask([("user", "Hello")], 1)  # raises too if the fault is in the settings
            return Reply("")


def open_chat_model(settings: WriterSettings, stand_in: ChatModel | None = None) -> tuple[ChatModel, str]:
    """The `local` or `endpoint` model, or `stand_in` in its place, and its name in a recipe."""
    if settings.summariser == "local":
        name = settings.summariser_llm or settings.llm
        return stand_in or LocalModel(name, settings), name
    # The URL is no part of the name: moving a model to another port must not discard its work.
    return stand_in or RemoteModel(settings), f"endpoint:{settings.endpoint_model}"
