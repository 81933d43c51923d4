import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest import ingest
from rexha_backend.sample import ingest_sample
from rexha_backend.store.schema import facts, items, outbox, reference_explanations, users
from rexha_backend.store.writer import Writer
from tests.store.contents import parents, query, revisions, stored_facts, stored_reviews


def review(id_, user, item, text="Good.", **more):
    return {"id": id_, "user_id": user, "item_id": item, "text": text, **more}


def raised_by(workspace, **files):
    before = revisions(workspace)
    ingest(workspace, **files)
    return {id_ for id_, revision in revisions(workspace).items() if revision > before.get(id_, 0)}


@pytest.fixture
def shop(workspace):
    reviews = [review("1", "ann", "red"), review("2", "bob", "pan"), review("3", "cy", "pot")]
    ingest(workspace, reviews, items=[{"item_id": "red", "parent_id": "pot"}])
    return workspace


def test_ingesting_twice_changes_nothing(workspace):
    def everything():
        return stored_reviews(workspace), revisions(workspace), query(workspace, select(facts))

    first, before = ingest_sample(workspace), everything()
    second = ingest_sample(workspace)
    assert (first.reviews, first.users, first.items, first.written) == (169, 24, 14, 169)
    assert len(query(workspace, select(outbox))) == 24 + 14
    assert (second.reviews, second.written, second.job) == (169, 0, 0)
    assert everything() == before


@pytest.mark.parametrize(
    ("files", "raised"),
    [
        ({"reviews": [review("4", "bob", "red")]}, {"bob", "red", "pot"}),
        ({"reviews": [review("2", "bob", "pan", "Bad.")]}, {"bob", "pan"}),
        ({"reviews": [review("2", "", "pan", "Bad.")]}, {"bob", "pan"}),
        ({"reviews": [review("1", "ann", "red", status="spam")]}, {"ann", "red", "pot"}),
        ({"items": [{"item_id": "pot", "title": "Pot"}]}, {"pot", "ann", "cy"}),
        ({"items": [{"item_id": "red", "parent_id": "pan"}]}, {"red", "pot", "pan", "ann"}),
        ({"facts": [{"item_id": "pan", "relation": "size", "value": 28}]}, {"pan", "bob"}),
        ({"profiles": [{"user_id": "cy", "profile": "Cooks."}]}, {"cy"}),
        ({"references": [{"user_id": "cy", "item_id": "pan", "reference": "Heavy."}]}, {"cy", "pan"}),
    ],
)
def test_a_write_raises_the_revisions_that_it_affects_once(shop, files, raised):
    assert raised_by(shop, **files) == raised
    assert raised_by(shop, **files) == set()


def test_an_id_edits_its_own_review_and_never_overwrites_another(shop):
    report = ingest(
        shop, [review("2", "bob", "pan", "Edited."), review("3", "dee", "pan"), review("1", "cy", "red")]
    )
    assert [problem.line for problem in report.files[0].problems] == [2, 3]
    assert [(row[0], row[3]) for row in stored_reviews(shop)] == [
        ("ann", "Good."),
        ("bob", "Edited."),
        ("cy", "Good."),
    ]
    assert report.users == 3


def test_an_edit_without_an_author_keeps_the_author(shop):
    assert ingest(shop, [review("2", "", "pan")]).written == 0
    ingest(shop, [review("2", "", "pan", "Edited.")])
    assert stored_reviews(shop)[1][:4] == ("bob", "pan", "", "Edited.")


@pytest.mark.parametrize("guest", ["0", "Walk-in", "till@shop.example"])
def test_an_author_who_turns_out_to_be_a_guest_is_dropped(workspace, guest):
    ingest(workspace, [review("1", guest, "pan")])
    ingest(workspace, [review("1", guest, "pan")], guests=[guest])
    assert stored_reviews(workspace)[0][0] is None


def test_a_bad_file_undoes_the_good_ones_before_it(shop):
    with pytest.raises(InvalidInput, match="no column for the value"):
        ingest(shop, [review("4", "dee", "lid")], facts=[{"item_id": "lid", "relation": "size"}])
    assert shop.store.totals() == {"reviews": 3, "users": 3, "items": 3}


def test_a_dry_run_reports_and_stores_nothing(shop):
    report = ingest(shop, [review("4", "dee", "lid")], items=[{"item_id": "lid", "size": 3}], dry_run=True)
    assert (report.reviews, report.files[0].first_rows[0]["user_id"]) == (4, "dee")
    assert (shop.store.totals()["reviews"], stored_facts(shop)) == (3, [])


def test_facts_replace_only_the_relations_that_they_name(workspace):
    ingest(workspace, items=[{"item_id": "pan", "colour": "red", "tags": "iron, heavy", "vegan": True}])
    ingest(workspace, items=[{"item_id": "pan", "tags": "iron, light", "vegan": None}])
    assert stored_facts(workspace) == [
        ("pan", "colour", "red"),
        ("pan", "tags", "iron"),
        ("pan", "tags", "light"),
    ]


def test_supplied_profiles_and_references_share_a_file(workspace):
    rows = [
        {
            "user_id": 0,
            "item_id": 7,
            "user_profile": "Cooks.",
            "item_profile": "Iron.",
            "reference": "It lasts.",
        }
    ]
    ingest(workspace, profiles=rows, references=rows)
    assert query(workspace, select(users.c["id", "supplied_profile"])) == [("0", "Cooks.")]
    assert query(workspace, select(items.c["id", "supplied_profile"])) == [("7", "Iron.")]
    assert query(workspace, select(reference_explanations.c.text)) == [("It lasts.",)]


def test_a_parents_parent_is_followed(shop):
    ingest(shop, items=[{"item_id": "pot", "parent_id": "pan"}])
    assert parents(shop) == {"red": "pan", "pot": "pan"}


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(st.sampled_from("abcde"), st.sampled_from("abcde"), min_size=1), max_size=4))
def test_families_stay_one_level_deep_whatever_the_links(workspace, batches):
    with workspace.store.write() as conn:
        for links in batches:
            Writer(conn).set_parents(links)
            family = dict(conn.execute(select(items.c["key", "parent_key"])).all())
            assert all(parent is None or family[parent] is None for parent in family.values())
            root = {id_: family[key] or key for id_, key in conn.execute(select(items.c["id", "key"]))}
            assert all(root[child] == root[parent] for child, parent in links.items())
        conn.rollback()


@pytest.mark.parametrize("brought", [{"product_title": "Mug"}, {"parent_asin": "mugs"}])
def test_what_reviews_say_of_their_item_does_not_pass_for_a_catalogue(workspace, brought):
    def notes(**item):
        return ingest(workspace, items=[item | {"title": "Mug"}]).notes

    ingest(workspace, [review("1", "ann", "11", **brought)])
    assert "different ids" in notes(sku="MUG-1", brand="Acme")[0]
    assert not notes(sku=brought.get("parent_asin", "11"))
    assert not notes(sku="11", brand="Acme")
    assert not notes(sku="new")
