"""Everything that is known about one shopper and one item."""

from dataclasses import dataclass, replace

import numpy as np

from rexha_backend.highlights.highlight import Highlight
from rexha_backend.languages import ENGLISH
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.past import PastItem
from rexha_backend.lookup.profiles import Profile
from rexha_backend.lookup.retrieve import Retrieved
from rexha_backend.rating_norms import Norms
from rexha_backend.ratings import Scale
from rexha_backend.store.histories import Purchase
from rexha_backend.types import Query
from rexha_backend.versions import ModelVersion


@dataclass(frozen=True, eq=False)
class Pair:
    query: Query
    version: ModelVersion
    user: Profile | None  # None when unknown, or when `personalise` is off
    item: Profile
    facts: list[Fact]
    retrieved: list[Retrieved]
    embeddings: np.ndarray | None  # [2, d]: the user's and the item's, from the graph
    rating_scale: Scale
    norms: Norms
    taste: np.ndarray | None = None  # [e]: the user's mean, blended with those of the recent items
    history: tuple[Purchase, ...] = ()  # the latest first
    past: tuple[PastItem, ...] = ()  # the recent items and the latest of `history`, with their profiles
    degraded: bool = False  # Milvus was down, so `retrieved` is empty
    main_language: str = ENGLISH  # the catalogue's
    foreign_dangers: tuple[Highlight, ...] = ()  # the item's safety complaints in other languages

    @property
    def language(self) -> str:
        return self.query.language or self.main_language

    def without_shopper(self) -> "Pair":
        return replace(
            self,
            query=as_stranger(self.query),
            user=None,
            retrieved=[],
            embeddings=None,
            taste=None,
            history=(),
            past=(),
        )


def as_stranger(query: Query) -> Query:
    return query.model_copy(
        update={"user_id": "", "personalise": False, "recent_item_ids": (), "interests": ()}
    )
