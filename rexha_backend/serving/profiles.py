"""GetProfile: a user's or an item's profile, and the aspects that its reviews judge."""

from collections import Counter

from sqlalchemy import select

from rexha_backend.errors import NotFound
from rexha_backend.explain.subjects import find_items
from rexha_backend.profiles.aspects import Tally
from rexha_backend.serving.messages import Aspect, GetProfileRequest, GetProfileResponse
from rexha_backend.store.database import Store
from rexha_backend.store.schema import items, profiles, users


def read_profile(store: Store, request: GetProfileRequest) -> GetProfileResponse:
    kind, table, name = (
        ("item", items, request.item_id) if request.item_id else ("user", users, request.user_id)
    )
    assert name is not None
    with store.read() as conn:
        if kind == "user":
            key = owner = store.user_key(conn, name)
        else:
            found = find_items(conn, [name]).get(name)
            key, owner = (found.key, found.owner) if found else (None, None)
        if key is None:
            raise NotFound(f"There is no {kind} {name!r}.")
        row, parent = (conn.execute(select(table).filter_by(key=k)).one()._mapping for k in (key, owner))
        built = conn.execute(select(profiles).filter_by(kind=kind, subject_key=owner)).first()
    tally = Tally.model_validate_json(built.tally) if built else Tally()
    # One review may make several points on an aspect, so the largest point is the count that is certain.
    counts: Counter[tuple[str, int]] = Counter()
    for point in tally.points:
        counts |= {(point.aspect, point.polarity): point.reviews}
    aspects = dict.fromkeys(aspect for (aspect, polarity), _ in counts.most_common() if polarity)
    return GetProfileResponse(
        id=name,
        title=row.get("title") or parent.get("title", ""),
        text=row["supplied_profile"] or parent["supplied_profile"] or (built.text if built else ""),
        reviews=tally.reviews,
        aspects=[
            Aspect(name=aspect, praised=counts[aspect, 1], criticised=counts[aspect, -1])
            for aspect in aspects
        ],
    )
