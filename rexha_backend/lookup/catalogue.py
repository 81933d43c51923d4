"""Looks pairs up: their profiles, facts, graph embeddings and retrieved opinions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from rexha_backend.errors import NotReady, RexhaError
from rexha_backend.highlights.checker import Checker
from rexha_backend.lookup.facts import Fact, load_facts
from rexha_backend.lookup.languages import in_language
from rexha_backend.lookup.pair import Pair
from rexha_backend.lookup.past import MOST_PAST, PastItem
from rexha_backend.lookup.profiles import Profile, load_profiles
from rexha_backend.lookup.remembered import Remembered
from rexha_backend.lookup.retrieve import Retriever, Search
from rexha_backend.lookup.stand_ins import StandIns
from rexha_backend.lookup.subjects import Subjects, resolve
from rexha_backend.rating_norms import load_norms
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import TextSettings
from rexha_backend.store.database import rating_scale
from rexha_backend.store.histories import Purchase, load_history
from rexha_backend.store.languages import load_languages
from rexha_backend.store.lookups import ItemRow, UserRow, find_items
from rexha_backend.store.withdrawals import withdrawals
from rexha_backend.types import Query
from rexha_backend.versions import ModelVersion, active_version
from rexha_backend.workspace import Workspace

if TYPE_CHECKING:
    from pathlib import Path

    from rexha_backend.graph import Embeddings


class Catalogue:
    """Follows the store and the active model version. Models and Milvus open on first use.

    Call `lookup` from one thread at a time, and `revisions` from any number.
    """

    def __init__(self, workspace: Workspace, retrieves: Callable[[Query], bool] = lambda _: True) -> None:
        self.workspace = workspace
        self._retrieves = retrieves
        self._retriever = Retriever(workspace)
        self._encoder = lru_cache(maxsize=2)(lambda model: Encoder(model, workspace.settings))
        self.checker = Checker(workspace.settings)
        self.stand_ins = StandIns(workspace, self.checker)
        self._graph = lru_cache(maxsize=1)(_load_graph)
        self._users = Remembered[UserRow, Profile](_parts)
        self._items = Remembered[ItemRow, Profile](_parts)
        self._histories = Remembered[UserRow, list[Purchase]](len)
        self._facts = Remembered[ItemRow, list[Fact]](len)

    @property
    def encoder(self) -> Encoder:
        return self.encoder_of(active_version(self.workspace))

    def encoder_of(self, version: ModelVersion) -> Encoder:
        return self._encoder(version.encoder)

    def graph_of(self, version: ModelVersion) -> "Embeddings":
        status = version.graph_file.stat()  # `build` replaces the file to add users and items
        return self._graph(version.graph_file, (status.st_ino, status.st_mtime_ns))

    def revisions(self, queries: Sequence[Query]) -> list[str | RexhaError]:
        """Each changes with the user, the item, the recent items and the model version. Loads no model."""
        try:
            version = active_version(self.workspace)
        except NotReady as error:
            return [error] * len(queries)
        with self.workspace.store.read() as conn:
            named = resolve(conn, queries)
        return [one.revision(version.id) if isinstance(one, Subjects) else one for one in named]

    def lookup(self, queries: Sequence[Query]) -> list[Pair | RexhaError]:
        """A result for each query, which does not depend on the other queries."""
        try:
            version = active_version(self.workspace)
        except NotReady as error:
            return [error] * len(queries)
        named, pairs = self._load(version, queries)
        if self.workspace.settings.retrieved_opinions:
            wanted = {
                n: pair
                for n, pair in pairs.items()
                if self._retrieves(pair.query) and _gains_from_retrieval(pair, self.workspace.settings)
            }
            sides = self._sides(version, wanted)
            searches = {
                n: Search(one, sides[n])
                for n, one in enumerate(named)
                if isinstance(one, Subjects) and sides.get(n)
            }
            found = self._retriever.retrieve(version, list(searches.values()))
            for place, n in enumerate(searches):
                pairs[n] = replace(pairs[n], retrieved=found[place] if found else [], degraded=not found)
        return [one if isinstance(one, RexhaError) else pairs[n] for n, one in enumerate(named)]

    def item_alone(self, query: Query, as_if_approved: bool = False) -> Pair:
        """The pair without its shopper, from the store alone: it loads no model, and any thread may ask."""
        approved_only = self.workspace.settings.approved_only and not as_if_approved
        store, version = self.workspace.store, active_version(self.workspace)
        with store.read() as conn:
            [named] = resolve(conn, [query])
            if isinstance(named, RexhaError):
                raise named
            [item] = load_profiles(
                conn, "item", [named.item], version.encoder_key, None, approved_only
            ).values()
            pair = Pair(
                query=query,
                version=version,
                user=None,
                item=item,
                facts=load_facts(conn, [named.item])[item.key],
                retrieved=[],
                embeddings=None,
                rating_scale=rating_scale(conn, self.workspace.settings),
                norms=load_norms(conn),
                main_language=load_languages(conn).main,
            )
        return in_language(pair)

    def _load(
        self, version: ModelVersion, queries: Sequence[Query]
    ) -> tuple[Sequence[Subjects | RexhaError], dict[int, Pair]]:
        """What each query names, and by position the pairs that exist, so far without retrieved opinions."""
        store, graph = self.workspace.store, self.graph_of(version)
        encoder, approved_only = self.encoder_of(version), self.workspace.settings.approved_only
        with store.read() as conn:
            named = resolve(conn, queries)
            known = {n: one for n, one in enumerate(named) if isinstance(one, Subjects)}
            # A withdrawal also clears what it took from memory, which a new revision alone would not.
            scope = version.encoder_key, approved_only, withdrawals(conn)
            profiles = partial(load_profiles, conn, encoder_key=version.encoder_key, encoder=encoder)
            shown = [one.item for one in known.values()]
            recents = [row for one in known.values() for row in one.recent]
            scale, norms = rating_scale(conn, self.workspace.settings), load_norms(conn)
            main_language = load_languages(conn).main
            personal = [one.user for n, one in known.items() if one.user and queries[n].personalise]
            users = self._users.get(personal, scope, partial(profiles, "user"))
            histories = self._histories.get(
                personal, scope, lambda rows: {row.key: load_history(conn, row.key) for row in rows}
            )
            latest = (each.item_id for history in histories.values() for each in history[:MOST_PAST])
            earlier = find_items(conn, latest)
            rows = [*shown, *recents, *earlier.values()]
            items = self._items.get(rows, scope, partial(profiles, "item", approved_only=approved_only))
            facts = self._facts.get(shown, scope, partial(load_facts, conn))
        for row in shown:
            if not items[row.key].is_built:
                items[row.key] = self.stand_ins.profile(items[row.key], row, encoder)
        # A slate has one shopper.
        bought = {
            key: [PastItem.of(each, items[each.item_key], scale) for each in history[:MOST_PAST]]
            for key, history in histories.items()
        }
        pairs = {}
        for n, one in known.items():
            user = users[one.user.key] if one.user and queries[n].personalise else None
            of_user = user_vector(graph, user.key if user else None, [row.owner for row in one.recent])
            of_item = graph.item(one.item.owner)
            recent = [items[row.key] for row in one.recent]
            past = [PastItem.viewed(item) for item in recent]
            history = histories[user.key] if user else []
            past += bought[user.key] if user else []
            pairs[n] = Pair(
                query=queries[n],
                version=version,
                user=user,
                item=items[one.item.key],
                facts=facts[one.item.key],
                retrieved=[],
                embeddings=None if of_user is None or of_item is None else np.stack([of_user, of_item]),
                rating_scale=scale,
                taste=_mean([user.mean if user else None, _mean([item.mean for item in recent])]),
                history=tuple(history),
                past=tuple(past),
                norms=norms,
                main_language=main_language,
            )
        return named, {n: in_language(pair) for n, pair in pairs.items()}

    def _sides(self, version: ModelVersion, pairs: dict[int, Pair]) -> dict[int, list[np.ndarray]]:
        """The user's and the item's half of each query. Where one kind is missing, the other stands in."""
        latent = self.workspace.settings.query == "latent"

        def half(mean: np.ndarray | None, text: str) -> np.ndarray | str | None:
            return mean if not text or (latent and mean is not None) else text

        halves = {
            n: (
                half(pair.taste, pair.user.text if pair.user else ""),
                half(pair.item.mean, profile_text(pair.item)),
            )
            for n, pair in pairs.items()
        }
        texts = list({side for both in halves.values() for side in both if isinstance(side, str)})
        encoded = dict(zip(texts, self.encoder_of(version).encode(texts), strict=True))
        return {
            n: [encoded[side] if isinstance(side, str) else side for side in both if side is not None]
            for n, both in halves.items()
        }

    def close(self) -> None:
        self._retriever.close()


def _gains_from_retrieval(pair: Pair, settings: TextSettings) -> bool:
    """Outside the paper's prompt, retrieved opinions only help to choose among the item's highlights."""
    reviewed = pair.item.mean is not None or bool(pair.item.tally.highlights)
    return (reviewed and settings.retrieval_steers) or pair.version.prompt == "paper"


def profile_text(item: Profile) -> str:
    """What stands for an item in the profile query."""
    return f"{item.title} {item.text or item.description}".strip()


def user_vector(graph: "Embeddings", user_key: int | None, recent_keys: Sequence[int]) -> np.ndarray | None:
    """The graph's vector for a user, or else one folded in from the items that they looked at."""
    vector = None if user_key is None else graph.user(user_key)
    return graph.fold_user(recent_keys) if vector is None and recent_keys else vector


def _parts(profile: Profile) -> int:
    return len(profile.vectors) + sum(each.reviewers for each in profile.tally.highlights)


def _mean(vectors: Sequence[np.ndarray | None]) -> np.ndarray | None:
    present = [vector for vector in vectors if vector is not None]
    return np.mean(present, axis=0) if len(present) > 1 else next(iter(present), None)


def _load_graph(file: "Path", _identity: object) -> "Embeddings":
    from rexha_backend.graph import Embeddings

    return Embeddings.load(file)
