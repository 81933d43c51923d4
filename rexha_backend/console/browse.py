"""Finding users and items, and walking their profile trees."""

from typing import Annotated

from pydantic import BaseModel, Field

from rexha_backend.errors import NotFound
from rexha_backend.store import Connection, browsing
from rexha_backend.store.database import Store
from rexha_backend.store.lookups import count_own_reviews, find_items, find_user
from rexha_backend.types import MAX_ID_LENGTH, Record, Subject

MAX_MATCHES = 12
MAX_REVIEWS = 20  # under one leaf, which holds all the reviews that have the same summary

Name = Annotated[str, Field(max_length=MAX_ID_LENGTH, pattern=r"^[^\x00]*$")]
Place = tuple[Annotated[int, Field(ge=0, le=64)], Annotated[int, Field(ge=0, lt=2**24)]]


class SearchRequest(Record):
    kind: Subject
    text: Name = ""


class TitlesRequest(Record):
    item_ids: list[Name] = Field(max_length=200)


class TreeRequest(Record):
    kind: Subject
    id: Name
    beneath: Place | None = Field(None, description="A node's level and position. Default: above the root.")


class Match(BaseModel):
    id: str
    title: str = ""
    reviews: int | None = None  # of a user
    exact: bool = False


class Matches(BaseModel):
    matches: list[Match]
    more: bool


class Node(BaseModel):
    place: Place
    text: str
    reviews: int


class Review(BaseModel):
    id: str
    item: str
    rating: float | None
    title: str
    text: str


class Branch(BaseModel):
    nodes: list[Node] = []
    reviews: list[Review] = []


def search(store: Store, request: SearchRequest) -> Matches:
    """The subject with exactly this id or title, then those whose id or title contains the text."""
    text = request.text.strip()
    with store.read() as conn:
        found = _items(conn, text) if request.kind == "item" else _users(store, conn, text)
    return Matches(matches=found[:MAX_MATCHES], more=len(found) > MAX_MATCHES)


def _items(conn: Connection, text: str) -> list[Match]:
    found = browsing.search_items(conn, text)[: MAX_MATCHES + 1]
    return [Match(id=name, title=title, exact=text in (name, title)) for name, title in found]


def _users(store: Store, conn: Connection, text: str) -> list[Match]:
    user = find_user(conn, text)  # also by an e-mail address, which is stored as its hash
    exact = {user.id: count_own_reviews(conn, "user", user.key)} if user else {}
    found = exact | dict(browsing.search_users(conn, text, MAX_MATCHES + 1))
    return [Match(id=name, reviews=count, exact=name in exact) for name, count in found.items()]


def titles(store: Store, request: TitlesRequest) -> list[Match]:
    with store.read() as conn:
        return [Match(id=name, title=title) for name, title in browsing.item_titles(conn, request.item_ids)]


def tree(store: Store, width: int, request: TreeRequest) -> Branch:
    """The root, the children of a node, or the reviews of a leaf. Only the paper's prompt has trees."""
    kind, name = request.kind, request.id
    with store.read() as conn:
        subject = find_user(conn, name) if kind == "user" else find_items(conn, [name]).get(name)
        if subject is None:
            raise NotFound(f"There is no such {kind}.")
        top = browsing.root_level(conn, kind, subject.owner)
        if top is None or browsing.lost_review_since(conn, kind, subject.owner, subject.built or 0):
            return Branch()  # an old tree's summaries may hold a review that is gone
        level, position = request.beneath or (top + 1, 0)
        if level == 0:
            leaves = browsing.tree_nodes(conn, kind, subject.owner, level, position, 1)
            keys = leaves[0].sources[:MAX_REVIEWS] if leaves else []
            return Branch(reviews=[Review(**row._asdict()) for row in browsing.reviews_by_key(conn, keys)])
        rows = browsing.tree_nodes(conn, kind, subject.owner, level - 1, position * width, width)
    return Branch(
        nodes=[Node(place=(row.level, row.position), text=row.text, reviews=len(row.sources)) for row in rows]
    )
