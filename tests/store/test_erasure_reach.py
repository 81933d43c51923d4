"""What an erasure finds besides the rows that carry its id, on both databases."""

from contextlib import closing
from unittest.mock import patch

import pytest
from alembic import command
from sqlalchemy import insert, select

from rexha_backend import writes
from rexha_backend.errors import InvalidInput, NotFound
from rexha_backend.ingest import ingest
from rexha_backend.operations.backup import MANIFEST, STORE_FILE, Backup, backup, restore
from rexha_backend.privacy.erasure import erase
from rexha_backend.store import migrations
from rexha_backend.store.database import Store
from rexha_backend.store.schema import (
    addresses,
    items,
    reference_explanations,
    removed_items,
    removed_references,
    removed_reviews,
    reviews,
    users,
)
from tests.store.contents import query, stored_items, stored_reviews

LONG = "The handle broke after a week, and support was rude to me."
ADDRESS = "ann@example.com"
R1 = {"id": "r1", "user": "ann", "item_id": "red", "parent_asin": "mug", "text": LONG, "time": "2024-01-01"}

REMOVALS = {
    "deleted": lambda workspace: writes.delete(workspace, ["r1"]),
    "unpublished": lambda workspace: ingest(workspace, [R1 | {"status": "hidden"}]),
    "variant deleted": lambda workspace: writes.delete(workspace, item_ids=["red"]),
    "parent deleted": lambda workspace: writes.delete(workspace, item_ids=["mug"]),
}
ERASURES = [("user", "ann"), ("review", "r1"), ("item", "mug")]


def ids(workspace, table=reviews):
    return sorted(id_ for (id_,) in query(workspace, select(table.c.id)))


@pytest.mark.parametrize("removal", REMOVALS)
@pytest.mark.parametrize(("kind", "id_"), ERASURES)
def test_what_was_removed_before_an_erasure_stays_out(workspace, removal, kind, id_):
    ingest(workspace, [R1])
    REMOVALS[removal](workspace)
    issued = erase(workspace, kind, id_)
    assert erase(workspace, kind, id_).id == issued.id
    assert not ids(workspace, removed_reviews)
    assert ingest(workspace, [R1, R1 | {"id": "renumbered"}]).reviews == 0
    assert (
        ingest(workspace, [{"user": "ann", "item_id": "pan", "text": "Ok", "time": "2024-02-01"}]).reviews
        == 1
    )


@pytest.mark.parametrize(("kind", "id_"), ERASURES)
def test_the_reference_of_a_deleted_item_stays_out(workspace, tmp_path_factory, kind, id_):
    files = {"reviews": [R1], "references": [{"user": "ann", "item_id": "red", "reference": "It broke."}]}
    for _ in range(2):
        ingest(workspace, **files)
        assert query(workspace, select(reference_explanations))
        writes.delete(workspace, item_ids=["red"])
    backup(workspace, folder := tmp_path_factory.mktemp("backup"))
    erase(workspace, kind, id_)
    assert not query(workspace, select(removed_references))
    restore(workspace, folder, replace=True)
    ingest(workspace, **files)
    assert not query(workspace, select(reference_explanations)) + query(workspace, select(removed_references))
    assert ids(workspace, users) == ([] if kind == "user" else ["ann"])


def test_an_id_that_passed_to_another_author_outlives_the_first(workspace, tmp_path_factory):
    bobs = R1 | {"user": "bob", "text": "Other words."}
    ingest(workspace, [R1])
    writes.delete(workspace, ["r1"])
    ingest(workspace, [bobs])
    backup(workspace, folder := tmp_path_factory.mktemp("backup"))
    erase(workspace, "user", "ann")
    assert restore(workspace, folder, replace=True).reviews == 1
    assert ingest(workspace, [bobs | {"text": "Edited."}]).written == 1
    writes.delete(workspace, ["r1"])
    assert ingest(workspace, [R1]).reviews == 0


def test_a_deleted_variant_that_returned_on_its_own_outlives_its_former_parent(workspace):
    ingest(workspace, items=[{"item_id": colour, "parent": "mug"} for colour in ("red", "blue")])
    writes.delete(workspace, item_ids=["red", "blue"])
    ingest(workspace, items=[{"item_id": "red"}])
    erase(workspace, "item", "mug")
    ingest(workspace, items=[{"item_id": "red", "title": "Red"}, {"item_id": "blue", "title": "Blue"}])
    assert stored_items(workspace) == {"red": ("Red", "")}


def test_erasing_a_deleted_review_takes_its_copies_and_reference(workspace):
    file = [R1, R1 | {"id": "r2", "item_id": "blue"}, R1 | {"id": "r3", "item_id": "green"}]
    ingest(workspace, file, references=[{"user": "ann", "item_id": "red", "reference": "It broke."}])
    writes.delete(workspace, ["r1", "r3"])
    erase(workspace, "review", "r1")
    assert ingest(workspace, file).reviews == 0
    assert not query(workspace, select(reference_explanations))


@pytest.mark.parametrize(
    ("both", "left"),
    [({"text": "Call me."}, []), ({"text": "Good.", "user": ""}, ["r2"]), ({"text": ""}, ["r2"])],
)
def test_a_short_text_is_a_copy_only_if_it_has_words_and_an_author(workspace, both, left):
    file = [R1 | both, R1 | both | {"id": "r2", "item_id": "blue"}]
    ingest(workspace, file)
    erase(workspace, "review", "r1")
    ingest(workspace, file)
    assert ids(workspace) == left


@pytest.mark.parametrize(("kind", "id_"), ERASURES)
def test_a_restore_does_not_bring_back_the_record_of_what_was_erased(workspace, tmp_path_factory, kind, id_):
    folder = tmp_path_factory.mktemp("backup")
    ingest(workspace, [R1])
    writes.delete(workspace, item_ids=["mug"])
    backup(workspace, folder)
    restore(workspace, folder, replace=True)
    assert ids(workspace, removed_reviews) == ["r1"]
    erase(workspace, kind, id_)
    restore(workspace, folder, replace=True)
    assert not ids(workspace, removed_reviews)
    assert ids(workspace, removed_items) == ([] if kind == "item" else ["mug", "red"])


def by_account(*pairs):
    return [
        {"id": f"r{n}", "customer_id": account, "email": email, "item_id": f"p{n}", "text": LONG}
        for n, (account, email) in enumerate(pairs)
    ]


def test_an_address_erases_its_account_too(workspace):
    file = by_account((17, ADDRESS), (0, ADDRESS), (17, ""), (18, "bob@example.com"), (19, "no address"))
    ingest(workspace, file)
    assert [address[:6] for _, address in query(workspace, select(addresses))] == ["email-"] * 2
    issued = erase(workspace, "user", ADDRESS.upper())
    assert issued.removed == {"reviews": 3, "users": 2}
    assert erase(workspace, "user", "17").id == erase(workspace, "user", ADDRESS).id == issued.id
    ingest(workspace, file)
    assert ids(workspace, users) == ["18", "19"]
    assert len(query(workspace, select(addresses))) == 1


def test_a_shared_address_erases_nobody(workspace):
    shared = [(n, email) for email in ("till@shop.example", "noreply@shop.example") for n in (1, 2)]
    ingest(workspace, by_account(*shared, (0, "till@shop.example")))
    with pytest.raises(InvalidInput, match=r"2 accounts share .* '1', '2'") as refusal:
        erase(workspace, "user", "till@shop.example")
    with pytest.raises(NotFound):
        erase(workspace, "user", "noreply@shop.example")
    erase(workspace, "user", str(refusal.value).split("'")[-2])
    assert ids(workspace) == ["r0", "r1", "r2", "r3"]


def write_first_schema(location):
    with patch.object(migrations, "upgrade", lambda c: command.upgrade(migrations.configure(c), "0001")):
        store = Store(location)
    with closing(store), store.write() as conn:
        conn.execute(insert(users).values(id="ann"))
        conn.execute(insert(items).values(id="red"))
        conn.execute(insert(reviews).values(id="r0", user_key=1, item_key=1, title="", text="Ok", digest=""))


def test_a_store_of_the_first_schema_opens_whole(workspace):
    url = workspace.settings.database_url
    write_first_schema(url.get_secret_value() if url else workspace.path / "store.sqlite")
    assert stored_reviews(workspace) == [("ann", "red", "", "Ok", None, None)]
    assert writes.delete(workspace, ["r0"]).review_ids == ["r0"]


def test_a_read_only_backup_of_the_first_schema_is_restored_and_left_as_it_is(workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backup")
    write_first_schema(folder / STORE_FILE)
    (folder / MANIFEST).write_text(Backup(reviews=1, users=1, items=1, model_version=None).model_dump_json())
    (folder / STORE_FILE).chmod(0o400)
    folder.chmod(0o500)
    before = folder.stat().st_mtime_ns, (folder / STORE_FILE).read_bytes()
    assert restore(workspace, folder, no_erasures=True).reviews == 1
    assert (folder.stat().st_mtime_ns, (folder / STORE_FILE).read_bytes()) == before
    folder.chmod(0o700)
