"""A pair as one sequence of ids, and the user-item graph that those ids spell.

Each component of the graph starts with a marker, an id past BART's vocabulary that no text can produce:

    <s> PURCHASE name PURCHASE name ITEM title RELATION name VALUE name VALUE name RELATION ... </s>
"""

import json
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from rexha_backend.errors import InvalidInput
from rexha_backend.llm.contract import Ids
from rexha_backend.lookup.facts import MAX_FACTS, Triple, in_rounds
from rexha_backend.methods.knowrec.steering import Steering

MAX_TOKENS = 256
MAX_PURCHASE_TOKENS, MAX_NAME_TOKENS = 12, 32
MAX_PURCHASES = 8
MAX_TEXT_TOKENS = 128  # of an output, with its rating
UNTITLED = "This item"
RATING_LEVELS = 2001  # from a whole scale below the shopper's usual rating to a whole scale above


class Marker(IntEnum):
    PURCHASE = 0
    ITEM = 1
    RELATION = 2
    VALUE = 3


SPELLINGS = (" +", " |", ";", ",")  # BART reads each marker as this


class Graph(NamedTuple):
    """L tokens and M components. `<s>` and `</s>` belong to none."""

    tokens: np.ndarray  # int64 [L], all within BART's vocabulary
    members: np.ndarray  # float32 [M, L]: 1 where the token is part of the component
    connected: np.ndarray  # bool [M, M]
    sides: np.ndarray  # float32 [2, L]: 1 at the user's tokens, and at the item's


class Inputs:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") != "bart" or config.get("activation_function") != "gelu":
            raise InvalidInput(f"KnowRec needs a BART model, and {folder} holds none.")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "</s>" in a title is only text
        self.vocab_size: int = config["vocab_size"]
        self.begin_id: int = config["bos_token_id"]
        self.end_id: int = config["eos_token_id"]
        self._stop = tuple(self._encode(".", 1))
        self._spellings = np.array([self._encode(text, 1)[0] for text in SPELLINGS])

    def pair(self, purchases: Sequence[str], title: str, facts: Iterable[Triple]) -> Ids:
        """Facts that do not fit are left out. Every relation gets a value in before any gets another."""
        head = [self.begin_id]
        for name in purchases[:MAX_PURCHASES]:
            head += self._component(Marker.PURCHASE, name, MAX_PURCHASE_TOKENS)
        head += self._component(Marker.ITEM, title)
        room = MAX_TOKENS - len(head) - 1
        groups: dict[str, list[int]] = {}
        for relation, value in in_rounds(facts)[:MAX_FACTS]:
            ids = [] if relation in groups else self._component(Marker.RELATION, relation)
            ids += self._component(Marker.VALUE, value)
            if len(ids) <= room:
                groups.setdefault(relation, []).extend(ids)
                room -= len(ids)
        return np.array([*head, *chain.from_iterable(groups.values()), self.end_id], np.int32)

    def target(self, text: str, limit: int) -> Ids:
        """A text that is cut short gets no end token, which would teach the model to stop in mid-sentence."""
        spaced = f" {text}"  # so that a title at its start has the input's tokens
        return np.array([self.begin_id, *self._encode(spaced, limit), self.end_id][:limit], np.int32)

    def decode(self, ids: Iterable[int]) -> str:
        return self._tokenizer.decode([int(id_) for id_ in ids if id_ < self.vocab_size]).strip()

    def graph(self, ids: Ids) -> Graph:
        marked = ids >= self.vocab_size
        kinds = ids[marked] - self.vocab_size
        tokens = ids.astype(np.int64)
        tokens[marked] = self._spellings[kinds]
        owners = np.append(marked.cumsum()[:-1] - 1, -1)
        order = np.arange(len(kinds))
        members = (owners == order[:, None]).astype(np.float32)

        is_item = kinds <= Marker.ITEM
        connected = np.eye(len(kinds), dtype=bool) | np.outer(is_item, is_item)
        connected |= np.outer(kinds == Marker.RELATION, kinds == Marker.ITEM)
        latest_relation = np.maximum.accumulate(np.where(kinds == Marker.RELATION, order, 0))
        connected[order, latest_relation] |= kinds == Marker.VALUE
        is_user = kinds == Marker.PURCHASE
        sides = np.stack([members[is_user].sum(axis=0), members[~is_user].sum(axis=0)])
        return Graph(tokens, members, connected | connected.T, sides)

    def steering(self, ids: Ids, ordinary: Collection[int]) -> Steering:
        components = np.split(ids[:-1], np.flatnonzero(ids >= self.vocab_size))[1:]
        copied = (self.vocab_size + Marker.ITEM, self.vocab_size + Marker.VALUE)
        names = (tuple(each[1:].tolist()) for each in components if each[0] in copied)
        # The stop of "Jr." is left free, since it and a comma after it are one token.
        return Steering((name[:-1] if name[-1:] == self._stop else name for name in names), ordinary)

    def tokens_of(self, text: str) -> frozenset[int]:
        return frozenset(self._encode(f" {text}", len(text) + 1))

    def rating_id(self, surprise: float) -> int:
        """`surprise` is the rating less the shopper's usual one, as a share of the scale."""
        return self.vocab_size + round((np.clip(surprise, -1, 1) + 1) / 2 * (RATING_LEVELS - 1))

    def surprise(self, rating_id: int) -> float:
        return 2 * (int(rating_id) - self.vocab_size) / (RATING_LEVELS - 1) - 1

    def _component(self, marker: Marker, text: str, limit: int = MAX_NAME_TOKENS) -> list[int]:
        return [self.vocab_size + marker, *self._encode(f" {text}", limit)]

    def _encode(self, text: str, limit: int) -> list[int]:
        readable = text[: 32 * limit].encode(errors="replace").decode()
        return self._tokenizer.encode(readable, add_special_tokens=False).ids[:limit]


def fact_name(fact: Triple) -> str:
    """Its key in a model's card."""
    return ": ".join(fact)


def mean_over(members: np.ndarray) -> np.ndarray:
    """Rows of 0 and 1, scaled so that a product with them averages. An empty row stays zero."""
    return members / np.maximum(members.sum(axis=-1, keepdims=True), 1)
