"""GetProfile: a user's or an item's profile, with its highlights."""

from sqlalchemy import select

from rexha_backend.errors import NotFound
from rexha_backend.explain.subjects import find_items
from rexha_backend.highlights.highlight import Tally, summary
from rexha_backend.plugins import Policy
from rexha_backend.serving.messages import Aspect, GetProfileRequest, GetProfileResponse, Highlight
from rexha_backend.store.database import Store
from rexha_backend.store.schema import items, profiles, users
from rexha_backend.types import EvidenceKind, Query


def read_profile(store: Store, policy: Policy, request: GetProfileRequest) -> GetProfileResponse:
    if request.item_id:
        policy.check(Query(item_id=request.item_id))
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
    tally = Tally.model_validate_json(built.tally) if built else Tally(provisional=True)
    cited_as: EvidenceKind = "review" if kind == "item" else "history"
    policy.revision()  # brings the block list up to date
    admitted = policy.screen(tally.highlights, cited_as)
    shown = [each for each in admitted if each and (kind == "user" or each.may_be_shown(tally.reviews))]
    # The stored text may rest on what has been blocked since.
    text = built.text if built and tuple(shown) == tally.highlights else summary(shown)
    return GetProfileResponse(
        id=name,
        title=row.get("title") or parent.get("title", ""),
        text=row["supplied_profile"] or parent["supplied_profile"] or text,
        reviews=tally.reviews,
        aspects=[
            Aspect(name=each.label.lower(), praised=each.reviewers, criticised=0)
            if each.polarity > 0
            else Aspect(name=each.label.lower(), praised=0, criticised=each.reviewers)
            for each in shown
        ],
        highlights=[
            Highlight(
                id=each.id,
                label=each.label,
                text=each.text,
                polarity="praise" if each.polarity > 0 else "complaint",
                reviewers=each.reviewers if kind == "item" else 1,
                evidence=each.cited(cited_as),
            )
            for each in shown
        ],
        provisional=tally.provisional,
        safety_review_ids=list(dict.fromkeys(report.review_id for report in tally.safety_reports)),
    )
