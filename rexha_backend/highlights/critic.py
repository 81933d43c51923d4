"""The critic reads a line as a shopper would, without the reviews. See recipes/guides/criticism.md.

It is the lower layers of the writer's base model, which knows far more English than the checker does.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from safetensors import safe_open
from scipy.special import expit

from rexha_backend.adapters import shipped
from rexha_backend.llm.contract import Ids
from rexha_backend.llm.tokens import Tokens
from rexha_backend.settings import Settings
from rexha_backend.words import clip

if TYPE_CHECKING:
    from rexha_backend.llm.numba_engine import NumbaEngine

SUBJECT_CHARS = 48


class Line(NamedTuple):
    subject: str  # the item's title or its kind, if it has either
    text: str

    @classmethod
    def of_statement(cls, subject: str, statement: str) -> "Line":
        return cls(clip(subject, SUBJECT_CHARS), f"Reviewers say {statement}.")

    @classmethod
    def of_name(cls, subject: str, name: str) -> "Line":
        return cls(clip(subject, SUBJECT_CHARS), f"Praised for its {name}.")

    def ids(self, tokens: Tokens) -> Ids:
        return tokens.plain(f"{self.subject}\n{self.text}".lstrip())


class Criticism(NamedTuple):
    """Chances."""

    natural: float  # it is clear and natural English
    telling: float  # if so, it would not fit nearly any such item

    @property
    def ships(self) -> float:
        return self.natural * self.telling


UNREAD = Criticism(0.8, 0.8)  # without a writer, the critic's model is not needed either


class Criticisms(NamedTuple):
    """Of one item's lines."""

    subject: str = ""
    said: Mapping[Line, Criticism] = {}

    def of_statement(self, statement: str) -> Criticism:
        return self.said.get(Line.of_statement(self.subject, statement), UNREAD)

    def of_name(self, name: str) -> Criticism:
        return self.said.get(Line.of_name(self.subject, name), UNREAD)


class Critic:
    """Loads its model on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._adapter = settings, shipped("critic")
        self.recipe = f"critic-1 {self._adapter.digest}"

    @cached_property
    def _model(self) -> tuple[Tokens, "NumbaEngine"]:
        from rexha_backend.llm.numba_engine import NumbaEngine

        folder = self._adapter.merged(self._settings)
        return Tokens(folder), NumbaEngine(folder, self._settings)

    def criticise(self, lines: Iterable[Line]) -> dict[Line, Criticism]:
        if not (distinct := list(dict.fromkeys(lines))):
            return {}
        tokens, engine = self._model
        states = engine.last_states([line.ids(tokens) for line in distinct])
        with safe_open(self._adapter.file, "np") as file:
            weight, bias = (file.get_tensor(f"scores.{name}") for name in ("weight", "bias"))
        chances = expit(np.einsum("nw,sw->ns", states, weight.astype(np.float32)) + bias)
        return {
            line: Criticism(*row)
            for line, row in zip(distinct, chances.astype(float).round(3).tolist(), strict=True)
        }
