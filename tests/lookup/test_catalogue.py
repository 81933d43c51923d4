import shutil
from contextlib import closing

import numpy as np
import pytest

from rexha_backend import writes
from rexha_backend.building import build
from rexha_backend.errors import InvalidInput, NotFound, NotReady
from rexha_backend.explain.recommend import recommend
from rexha_backend.highlights.highlight import Highlight, Source, Tally
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.retrieval.encoder import unit
from rexha_backend.store.database import upsert
from rexha_backend.store.schema import (
    facts,
    items,
    profiles,
    readings,
    reference_explanations,
    reviews,
    users,
)
from rexha_backend.types import Query
from rexha_backend.versions import activate, active_version, new_version
from rexha_backend.workspace import Workspace
from tests.building.shop import PARENT, VARIANT, dump, fill, long_review, write_review
from tests.conftest import workspace_at

PAIR = Query(user_id="u1", item_id="i2")  # u1 reviewed i2 to i5, in r10 to r13


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    workspace = workspace_at(tmp_path_factory.mktemp("lookup") / "workspace", summariser="extractive")
    fill(workspace)
    write_review(workspace, 200, None, 3, long_review(10))  # a copy of r10
    write_review(workspace, 199, None, 2, "The clip is strong. The display is bright.")
    write_review(workspace, 201, 1, VARIANT, long_review(201))
    with workspace.store.write() as conn:
        stated = [(PARENT, "colour", "black"), (PARENT, "brand", "Acme"), (VARIANT, "colour", "red")]
        conn.execute(
            facts.insert(), [dict(zip(("item_key", "relation", "value"), f, strict=True)) for f in stated]
        )
        conn.execute(items.update().where(items.c.key == VARIANT).values(title="Red gadget"))
    write_review(workspace, 198, None, 2, "The display is very bright.")
    build(workspace)
    workspace.store.close()
    return workspace


@pytest.fixture
def catalogue(built, tmp_path):
    shutil.copytree(built.path, tmp_path / "shop")
    workspace = workspace_at(tmp_path / "shop", summariser="extractive", retrieval_steers=True)
    with closing(Catalogue(workspace)) as catalogue:
        yield catalogue


def configure(catalogue, **settings):
    catalogue.workspace.settings = catalogue.workspace.settings.model_copy(update=settings)


def retrieved(pair):
    return [opinion.review_id for opinion in pair.retrieved]


def test_the_latent_query_follows_equations_4_to_8(catalogue):
    configure(catalogue, rerank=False, diversity=0.0)
    summaries = dict(
        dump(catalogue.workspace, readings, "digest", "recipe", "opinions", "vectors", "delicate")
    )
    vectors = dict(zip(summaries, catalogue.encoder.encode(list(summaries.values())), strict=True))
    rows = dump(catalogue.workspace, reviews, "id", "title", "text", "rating", "time", "digest")
    of_user = np.mean([vectors[key] for key, user, _ in rows if user == 1], axis=0)
    of_item = np.mean([vectors[key] for key, _, item in rows if item == 2], axis=0)
    scores = {
        key: vector @ unit(of_user + of_item) for key, vector in vectors.items() if key not in (10, 200)
    }
    [pair] = catalogue.lookup([PAIR])
    np.testing.assert_allclose(
        [one.score for one in pair.retrieved], sorted(scores.values())[:-9:-1], atol=1e-3
    )
    assert [one.text for one in pair.retrieved] == [summaries[int(name[1:])] for name in retrieved(pair)]
    assert pair.embeddings.shape[0] == 2
    assert len(pair.item.vectors) == len(pair.item.tally.statements()) > 0


def test_the_profile_query_reads_the_profiles(catalogue):
    configure(catalogue, query="profile")
    with catalogue.workspace.store.write() as conn:
        for table in (users, items):
            conn.execute(table.update().values(supplied_profile=long_review(52)))
    [pair] = catalogue.lookup([PAIR])
    assert (pair.user.text, retrieved(pair)[0]) == (long_review(52), "r52")


def test_a_pair_never_retrieves_its_own_review_or_a_copy(catalogue):
    configure(catalogue, retrieved_opinions=64)
    queries = [PAIR, Query(user_id="u1", item_id="i1"), Query(user_id="u3", item_id="i2")]
    own, of_variant, other = (set(retrieved(pair)) for pair in catalogue.lookup(queries))
    assert len(own) > 25 and not own & {"r10", "r200"} and "r201" in own
    assert "r201" not in of_variant
    assert len(other & {"r10", "r200"}) == 1


def test_a_pair_does_not_depend_on_its_batch(catalogue):
    queries = [
        Query(user_id=f"u{n}", item_id=f"i{1 + n % 7}", recent_item_ids=("i3",) * (n % 2)) for n in range(12)
    ]
    for query, pair in zip(queries, catalogue.lookup(queries), strict=True):
        [alone] = catalogue.lookup([query])
        assert [one[:3] for one in alone.retrieved] == [one[:3] for one in pair.retrieved] != []


def test_unknown_and_unbuilt_subjects(catalogue, workspace):
    with catalogue.workspace.store.write() as conn:
        upsert(conn, items, [{"key": 50, "id": "new"}])
        conn.execute(facts.insert().values(item_key=50, relation="brand", value="Acme"))
    missing, null, new, stranger, browsing, plain = catalogue.lookup(
        [
            Query(item_id="i1' OR 1=1"),
            Query(item_id="\0"),
            Query(item_id="new"),
            Query(user_id="nobody", item_id="i2"),
            Query(item_id="i2", recent_item_ids=("i3", "gone")),
            Query(user_id="u1", item_id="i2", personalise=False, recent_item_ids=("i3",)),
        ]
    )
    assert isinstance(missing, NotFound) and isinstance(null, NotFound)
    assert ([fact.value for fact in new.facts], new.item.tally.reviews, new.retrieved) == (["Acme"], 0, [])
    for pair in (stranger, plain):
        assert pair.user is pair.taste is pair.embeddings is None and pair.retrieved
    assert browsing.user is None and browsing.taste is not None and browsing.embeddings is not None
    assert isinstance(Catalogue(workspace).lookup([PAIR])[0], NotReady)


def test_a_variant_has_its_parents_profile(catalogue):
    parent, variant = catalogue.lookup([Query(item_id="i1"), Query(item_id="i7")])
    assert (variant.item.id, variant.item.title, variant.item.tally) == (
        "i7",
        "Red gadget",
        parent.item.tally,
    )
    assert [fact[1:] for fact in variant.facts] == [("colour", "red"), ("brand", "Acme")]


def test_a_write_changes_only_the_revisions_that_it_touches(catalogue):
    queries = [PAIR, Query(user_id="u2", item_id="i7"), Query(item_id="i2", recent_item_ids=("i1",))]
    queries.append(Query(user_id="u2", item_id="i2"))  # u1 may be linked to i1, but u2 never had it
    before = catalogue.revisions(queries)
    write_review(catalogue.workspace, 300, None, 1, long_review(300))
    written = catalogue.revisions(queries)
    build(catalogue.workspace)
    history = zip(before, written, catalogue.revisions(queries), strict=True)
    assert [len(set(revisions)) for revisions in history] == [2, 3, 3, 1]


def test_a_deleted_review_is_not_retrieved_from_a_stale_index(catalogue):
    best = retrieved(catalogue.lookup([PAIR])[0])[0]
    write_review(catalogue.workspace, int(best[1:]), None, 1, None)
    assert best not in retrieved(catalogue.lookup([PAIR])[0])


@pytest.mark.parametrize("safety", [True, False])
def test_only_a_safety_highlight_outlives_its_lead_quote(catalogue, safety):
    quotes = {301: "It caught fire.", 302: "The plug melted.", 303: "The cable smoked."}
    sources = []
    for user, (key, quote) in enumerate(quotes.items(), start=1):
        write_review(catalogue.workspace, key, user, 6, quote)
        sources.append(Source(f"r{key}", "i6", user, None, None, quote, 0, len(quote) - 1))
    danger = Highlight(
        id="h",
        label="Fire",
        statement="It caught fire",
        polarity=-1,
        quoted=True,
        safety=safety,
        sources=sources,
    )
    write_review(catalogue.workspace, 301, 1, 6, None)
    with catalogue.workspace.store.write() as conn:
        own = (profiles.c.kind == "item") & (profiles.c.subject_key == 6)
        tally = Tally(reviews=3, highlights=(danger,)).model_dump_json()
        conn.execute(profiles.update().where(own).values(tally=tally, recipe="another"))
        conn.execute(items.update().where(items.c.key == 6).values(floor=items.c.revision))
    item = catalogue.item_alone(Query(item_id="i6")).item
    left = [(each.text, each.label, each.reviewers) for each in item.tally.highlights]
    assert left == ([("The plug melted.", "The plug melted", 2)] if safety else [])
    assert "fire" not in item.text


def test_a_switch_to_the_papers_prompt_retrieves_references_at_once(catalogue):
    workspace: Workspace = catalogue.workspace
    configure(catalogue, retrieved_opinions=64)
    with workspace.store.write() as conn:
        rows = [{"user_key": 1, "item_key": key, "text": f"Reference {key}"} for key in (2, 3)]
        upsert(conn, reference_explanations, rows)
    [before] = catalogue.lookup([PAIR])
    with new_version(workspace, active_version(workspace), prompt="paper") as staging:
        pass
    activate(workspace, staging.name)
    [after] = catalogue.lookup([PAIR])
    assert after.version.id == staging.name
    assert catalogue.revisions([PAIR])[0].startswith(staging.name)
    references = [[one.text for one in pair.retrieved if "Reference" in one.text] for pair in (before, after)]
    assert references == [[], ["Reference 3"]]


def test_unless_asked_only_the_papers_prompt_retrieves(catalogue):
    configure(catalogue, retrieval_steers=False)
    [usual] = catalogue.lookup([PAIR])
    with new_version(catalogue.workspace, usual.version, prompt="paper") as staging:
        pass
    activate(catalogue.workspace, staging.name)
    assert not (usual.retrieved or usual.degraded) and catalogue.lookup([PAIR])[0].retrieved


def test_a_profile_is_read_again_only_after_a_write_to_it_or_a_withdrawal(catalogue):
    def read():
        [pair] = catalogue.lookup([PAIR])
        return pair.user, pair.item

    user, item = read()
    assert read() == (user, item)  # a profile equals only itself
    write_review(catalogue.workspace, 300, None, 2, long_review(300))
    same_user, written = read()
    assert same_user is user and written is not item
    writes.delete(catalogue.workspace, ["r200"])  # of another item, by another author
    assert not {user, written} & set(read())


def test_lookups_go_on_without_milvus(catalogue, caplog):
    shutil.rmtree(catalogue.workspace.path / "milvus")
    for _ in range(2):
        [pair] = catalogue.lookup([PAIR])
        assert pair.degraded and not pair.retrieved and pair.item.tally.reviews
    assert caplog.text.count("without retrieved opinions") == 1


def test_recommendations_are_unseen_and_never_badly_rated(catalogue):
    ratings = {1: 4, 2: 5, 3: 5, 4: 3.5, 5: 2, 6: 4, VARIANT: 4}
    with catalogue.workspace.store.write() as conn:
        for key, rating in ratings.items():
            conn.execute(reviews.update().where(reviews.c.item_key == key).values(rating=rating))
    popular = recommend(catalogue, "nobody", 10)
    assert sorted(popular) == ["i1", "i2", "i3", "i4", "i6"] and set(popular[:2]) == {"i2", "i3"}
    assert recommend(catalogue, "u1", 10) == ["i6"]  # u1 reviewed a variant of i1
    assert set(recommend(catalogue, "", 10, ["i7", "i2"])) == {"i3", "i4", "i6"}
    assert recommend(catalogue, "", 1, allowed="i2".__eq__) == ["i2"]
    graph = catalogue.graph_of(active_version(catalogue.workspace))
    best = max((1, 2), key=lambda key: graph.item(key) @ graph.user(2))
    assert recommend(catalogue, "u2", 1) == [f"i{best}"]
    with pytest.raises(InvalidInput):
        recommend(catalogue, "u1", 0)
