"""Plans, profiles and pairs built directly, which need no model. Their texts are model-written."""

from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from rexha_backend.highlights.highlight import Highlight, Source, Tally, label_of
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.lookup.past import PastItem
from rexha_backend.lookup.profiles import Profile
from rexha_backend.planning.plan import Link, Plan, PlannedClaim, PlannedFact, PlannedHighlight
from rexha_backend.planning.planner import Planner
from rexha_backend.plugins import Policy
from rexha_backend.rating_norms import Norms
from rexha_backend.store.histories import Purchase
from rexha_backend.types import Evidence, Query
from rexha_backend.versions import ModelVersion
from rexha_backend.words import sentence

QUIET, GRIP, QUICK = "the motor is quiet", "the handle is easy to hold", "it boils a litre in 3 minutes"
LEAKS, RUSTS, HEAVY = "the lid does not seal", "the base rusts", "it is heavy to lift"
RATTLES = "the motor rattles"
SUBJECTS = {QUIET: 0, RATTLES: 0, GRIP: 1, QUICK: 2, LEAKS: 3, RUSTS: 4, HEAVY: 5}
SPOUT, FILTER = "gooseneck spout", "limescale filter"
SUBJECTS |= {SPOUT: 6, FILTER: 7, "motor": 0}
TOPICS = ("motor", "handle", "speed", "lid", "base", "weight", SPOUT, FILTER)
COMPLAINTS = LEAKS, RUSTS, HEAVY, RATTLES

APPLIANCE = np.ones(len(SUBJECTS), np.float32)  # the mean vector of a kettle's reviews, and a fan's
SHOPPER, SCALE = 9999, (1.0, 5.0)
VERSION = ModelVersion(
    id="v", path=Path(), created=0, base_llm="llm", base_encoder="encoder", prompt="grounded", collection="c"
)


def made_plan(**fields):
    return Plan(query=Query(item_id="kettle"), model_version="v", **fields)


def planned(statement, reviewers, link=None, quoted=False, review_id=None):
    text = sentence(statement)
    cited = Evidence(kind="review", id=review_id or f"on {statement}", item_id="kettle", quote=text)
    return PlannedHighlight(
        label=label_of(statement),
        statement=statement,
        polarity=-1 if statement in COMPLAINTS else 1,
        quoted=quoted,
        reviewers=reviewers,
        claim=PlannedClaim(about="item", text=text, evidence=(cited,)),
        link=link,
    )


def link(kind, title="Desk Fan"):
    deed = Evidence(kind="history", id="mine", item_id="fan", quote=kind)
    return Link(
        kind=kind,
        title=title,
        topic="motor",
        claims=(PlannedClaim(about="user", text="You know it.", evidence=(deed,)),),
    )


def planned_fact(relation, value):
    cited = Fact("fact-1", relation, value).evidence("kettle")
    claim = PlannedClaim(about="item", text=sentence(f"{relation}: {value}"), evidence=(cited,))
    return PlannedFact(relation=relation, value=value, claim=claim)


@st.composite
def plans(draw, written=False):
    """With `written`, only those that a generator can word."""
    counts, quoted = st.sampled_from([1, 2, 3, 9, 10, 31, 1200]), st.just(False) if written else st.booleans()
    long = "the spout pours a thin and steady stream wherever it is aimed, even when the kettle is quite full"
    praise = draw(st.lists(st.sampled_from([QUIET, GRIP, QUICK, long]), min_size=1, max_size=3, unique=True))
    highlights = [
        planned(each, draw(counts), None, draw(quoted), draw(st.sampled_from(["a", "b"]))) for each in praise
    ]
    titles = st.sampled_from(["Desk Fan", "Dr. Ko's {No. 5} Fan [XL]", "Fan " * 14 + "Mk 2"])
    links = st.builds(link, st.sampled_from(["rated", "bought", "viewed", "praised"]), titles)
    if not highlights[0].quoted:
        highlights[0] = highlights[0].model_copy(update={"link": draw(st.none() | links)})
    drawback = None
    if draw(st.booleans()):
        minded = draw(st.sampled_from([None, link("minded", "")]))
        drawback = planned(draw(st.sampled_from(COMPLAINTS)), 1 + draw(counts), minded, draw(quoted))
    facts = (planned_fact("material", "steel"),) if not written and draw(st.booleans()) else ()
    caveats = (drawback,) if drawback else ()
    reviews = draw(st.sampled_from([1201, 5000]))
    return made_plan(
        reviews=reviews, highlights=tuple(highlights), drawback=drawback, facts=facts, caveats=caveats
    )


def vectors(statements):
    """Those on one subject are equal, and the others have nothing in common."""
    return np.eye(len(SUBJECTS), dtype=np.float32)[[SUBJECTS[each] for each in statements]]


def highlight(statement, authors, item_id="kettle", **fields):
    """`authors` is their number, or their keys with None for an anonymous one."""
    keys = range(1, authors + 1) if isinstance(authors, int) else authors
    name, quote = f"{item_id}-{SUBJECTS[statement]}", sentence(statement)
    sources = tuple(
        Source(f"{name}-{at}", item_id, key, 5, None, quote, 0, len(statement)) for at, key in enumerate(keys)
    )
    polarity = -1 if statement in COMPLAINTS else 1
    fields = {"topic": TOPICS[SUBJECTS[statement]]} | fields
    return Highlight(
        id=name, label=label_of(statement), statement=statement, polarity=polarity, sources=sources, **fields
    )


def feature(name, authors, item_id="kettle"):
    return highlight(name, authors, item_id, named=True).model_copy(update={"id": f"{item_id}-{name}"})


def profile(key, id_, title, highlights, mean=None, **tally):
    own = Tally(highlights=tuple(highlights), **tally)
    return Profile(key, key, id_, title, "", "", own, mean, vectors(own.statements()))


def kettle(*highlights, reviews=100, stars=5, kind=""):
    return profile(
        1,
        "kettle",
        "Swift Kettle",
        highlights,
        APPLIANCE,
        reviews=reviews,
        ratings={stars: reviews},
        kind=kind,
        kind_sources=(Source("kind", "kettle", 500, 5, None, f"I like {kind}.", 7, 7 + len(kind)),),
    )


def fan(*highlights, title="Desk Fan", mean=APPLIANCE, **tally):
    highlights = highlights or [highlight(QUIET, 8, "sku-77")]
    return profile(2, "sku-77", title, highlights, mean, reviews=30, **tally)


def shopper(*statements, item_id="sku-77", **tally):
    tastes = [highlight(each, [SHOPPER], item_id, quoted=True) for each in statements]
    return profile(SHOPPER, "me", "", tastes, **tally)


def bought(item, rating=None, wordless=True):
    purchase = Purchase("mine", rating, wordless, item.key, item.family, item.id, item.title)
    return PastItem.of(purchase, item, SCALE)


def pair(item, user=None, past=(), version=VERSION, embeddings=None, **options):
    return Pair(
        query=Query(user_id=user.id if user else "", item_id=item.id, **options),
        version=version,
        user=user,
        item=item,
        facts=[],
        retrieved=[],
        embeddings=embeddings,
        rating_scale=SCALE,
        norms=Norms(ratings={3: 20, 4: 30, 5: 50}, user_prior=2, item_prior=2),
        past=tuple(past),
    )


def agrees(question):
    """A checker that knows only repetition."""
    return question.claim.removeprefix("Wanted: ").lower().rstrip(".") in question.premise.lower()


def plan_of(pair, policy=None, holds=agrees):
    interests = vectors(pair.query.interests) if pair.query.interests else None
    return Planner(pair, policy or Policy({}), holds, interests).plan()
