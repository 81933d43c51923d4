"""Finding users and items, reading their reviews, and walking their profile trees."""

from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, func, literal, select

from rexha_backend.errors import NotFound
from rexha_backend.explain.subjects import find_items, find_user
from rexha_backend.store.database import Store
from rexha_backend.store.schema import items, nodes, reviews, users
from rexha_backend.types import MAX_ID_LENGTH, Record, Subject
from rexha_backend.workspace import Workspace

MAX_MATCHES = 12
MAX_REVIEWS = 20  # under one leaf, which holds all the reviews that have the same summary
MAX_REVIEW_LENGTH = 5000

Name = Annotated[str, Field(max_length=MAX_ID_LENGTH, pattern=r"^[^\x00]*$")]
Place = tuple[Annotated[int, Field(ge=0, le=64)], Annotated[int, Field(ge=0, lt=2**24)]]


class SearchRequest(Record):
    kind: Subject
    text: Name = ""


class TitlesRequest(Record):
    item_ids: list[Name] = Field(max_length=200)


class ReviewsRequest(Record):
    review_ids: list[Name] = Field(max_length=200)


class TreeRequest(Record):
    kind: Subject
    id: Name
    beneath: Place | None = Field(None, description="A node's level and position. Default: above the root.")


class Match(BaseModel):
    id: str
    title: str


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


def search(store: Store, request: SearchRequest) -> list[Match]:
    """The subject with exactly this id, then those whose id or title contains the text."""
    table, title = (items, items.c.title) if request.kind == "item" else (users, literal(""))
    query, text = select(table.c.id, title), request.text.strip()
    contains = table.c.id.icontains(text, autoescape=True) | title.icontains(text, autoescape=True)
    with store.read() as conn:
        exact = items.c.id == text if table is items else users.c.key == store.user_key(conn, text)
        rows = [
            *conn.execute(query.where(exact)),
            *conn.execute(query.where(contains).order_by(table.c.key).limit(MAX_MATCHES)),
        ]
    return [Match(id=name, title=title) for name, title in dict.fromkeys(rows)][:MAX_MATCHES]


def titles(store: Store, request: TitlesRequest) -> list[Match]:
    with store.read() as conn:
        rows = conn.execute(select(items.c.id, items.c.title).where(items.c.id.in_(request.item_ids)))
        return [Match(id=name, title=title) for name, title in rows]


def read_reviews(store: Store, request: ReviewsRequest) -> list[Review]:
    with store.read() as conn:
        return _reviews(conn, reviews.c.id.in_(request.review_ids))


def tree(workspace: Workspace, request: TreeRequest) -> Branch:
    """The root, the children of a node, or the reviews of a leaf. Only the paper's prompt has trees."""
    store, width = workspace.store, workspace.settings.group_size
    with store.read() as conn:
        subject, table = _subject(store, conn, request), users if request.kind == "user" else items
        if conn.execute(select(table.c.floor).filter_by(key=subject.owner)).scalar_one() > (
            subject.built or 0
        ):
            return Branch()  # its summaries may hold a review that is gone
        own = (nodes.c.kind == request.kind) & (nodes.c.subject_key == subject.owner)
        query = select(nodes).where(own).order_by(nodes.c.position)
        if request.beneath is None:
            query = query.where(nodes.c.level == conn.scalar(select(func.max(nodes.c.level)).where(own)))
        elif request.beneath[0] > 0:
            level, first = request.beneath[0] - 1, request.beneath[1] * width
            query = query.where(nodes.c.level == level, nodes.c.position.between(first, first + width - 1))
        else:
            leaf = conn.execute(
                query.where(nodes.c.level == 0, nodes.c.position == request.beneath[1])
            ).first()
            keys = leaf.sources[:MAX_REVIEWS] if leaf else []
            return Branch(reviews=_reviews(conn, reviews.c.key.in_(keys)))
        rows = conn.execute(query.limit(width))
        return Branch(
            nodes=[Node(place=(r.level, r.position), text=r.text, reviews=len(r.sources)) for r in rows]
        )


def _subject(store: Store, conn: Connection, request: TreeRequest) -> Row[Any]:
    name = request.id
    row = find_user(store, conn, name) if request.kind == "user" else find_items(conn, [name]).get(name)
    if row is None:
        raise NotFound(f"There is no such {request.kind}.")
    return row


def _reviews(conn: Connection, chosen: ColumnElement[bool]) -> list[Review]:
    query = select(
        *reviews.c["id", "rating", "title"],
        func.substr(reviews.c.text, 1, MAX_REVIEW_LENGTH).label("text"),
        func.coalesce(func.nullif(items.c.title, ""), items.c.id).label("item"),
    )
    rows = conn.execute(query.join_from(reviews, items).where(chosen).order_by(reviews.c.key))
    return [Review(**row) for row in rows.mappings()]
