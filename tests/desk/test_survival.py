"""Edits survive any sequence of writes, rebuilds and restores, and none keeps erased words alive."""

from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from rexha_backend import writes
from rexha_backend.building.embedder import Embedder
from rexha_backend.building.profiler import Profiler
from rexha_backend.desk.items import open_item
from rexha_backend.highlights.writer import Worded
from rexha_backend.jobs.runner import finish
from rexha_backend.operations.backup import backup, restore
from rexha_backend.privacy.erasure import erase
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import load_settings
from rexha_backend.store.overviews import overviews_of
from rexha_backend.store.owners import keys_by_id, load_owners
from rexha_backend.store.schema import edit_grounds
from tests.changes import MARKER, files_with, rows
from tests.conftest import workspace_at
from tests.desk.at_desk import edit, logged, undo
from tests.highlights.scripted import ScriptedWriter, WordChecker, restated
from tests.highlights.shop import BOILS, HANDLE, ITEMS, LID, REVIEWS, profile, review

# Ann's review supports no highlight, and only it has the marker.
ANN = review("ann", "kettle", f"Mine is {MARKER}.", user_id="ann")
EDITS = {
    "borrow": {"action": "reword", "word": "handle", "text": f"the {MARKER} handle stays cool"},
    "reword": {"action": "reword", "word": "boils", "text": "tea is ready in moments"},
    "pin": {"action": "pin", "word": "boils"},
    "hide": {"action": "hide", "word": "lid"},
    "block": {"action": "block_quote", "review_id": "handle1", "quote": HANDLE},
    "block_ann": {"action": "block_quote", "review_id": "ann", "quote": f"Mine is {MARKER}."},
}
OF_ANN = {"borrow", "block_ann"}
WRITERS = [
    ScriptedWriter(restated, "first"),
    ScriptedWriter(lambda quote: Worded(f"{restated(quote).statement} too", restated(quote).label), "second"),
]
EVENTS = ["add", "rebuild", "change_writer", "back_up", "go_back", "move", "delete_ann", "erase_ann"]


class Shop:
    """A workspace, and beside it what its edits should be. With no model version, it needs no index."""

    def __init__(self, folder, encoder):
        self.folder, self.encoder, self.count = folder, encoder, 0
        self.workspace = workspace_at(folder / "workspace")
        self.in_force, self.ann, self.writer, self.saved = {}, "stored", 0, None
        writes.put(self.workspace, [*REVIEWS, ANN], ITEMS)
        self.build()

    def toggle(self, name):
        if name in self.in_force:
            undo(self.workspace, self.in_force.pop(name))
        elif self.ann == "stored" or name not in OF_ANN:
            self.in_force[name] = edit(self.workspace, **EDITS[name])

    def add(self):
        self.count += 1
        sentence = (HANDLE, BOILS, LID)[self.count % 3]
        writes.put(self.workspace, [review(f"new{self.count}", "kettle", sentence)])

    def rebuild(self):
        writes.rebuild(self.workspace, item_ids=["kettle"])

    def change_writer(self):
        self.writer = 1 - self.writer

    def back_up(self):
        self.count += 1
        self.saved = self.folder / f"backup{self.count}", dict(self.in_force), self.ann
        backup(self.workspace, self.saved[0])

    def go_back(self):
        """The edits stay as they are."""
        if self.saved:
            restore(self.workspace, self.saved[0], replace=True)
            self.ann = "erased" if self.ann == "erased" else self.saved[2]

    def move(self):
        """Into an empty workspace, which gets the backup's edits."""
        if self.saved:
            self.count += 1
            old, self.workspace = self.workspace, workspace_at(self.folder / f"moved{self.count}")
            erased = self.ann == "erased"
            restore(
                self.workspace,
                self.saved[0],
                erasures=old.erasures_file if erased else None,
                no_erasures=True,
            )
            old.store.close()
            self.in_force = {name: e for name, e in self.saved[1].items() if not (erased and name in OF_ANN)}
            self.ann = "erased" if erased else self.saved[2]

    def delete_ann(self):
        if self.ann == "stored":
            writes.delete(self.workspace, ["ann"])
            self.ann = "deleted"

    def erase_ann(self):
        finish(self.workspace, erase(self.workspace, "user", "ann").job)
        self.ann = "erased"
        self.in_force = {name: made for name, made in self.in_force.items() if name not in OF_ANN}

    def build(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("rexha_backend.building.profiler.open_writer", lambda *_: WRITERS[self.writer])
            profiler = Profiler(self.workspace, "grounded")
        embedder = Embedder(self.workspace, "", "key")
        embedder.encoder = self.encoder
        with self.workspace.store.read() as conn:
            owners = load_owners(conn, "item", [keys_by_id(conn, "item")["kettle"]])
        embedder.save("item", profiler.profile("item", owners))

    def check_nothing_withdrawn_is_served(self):
        served = profile(self.workspace).model_dump_json()
        assert self.ann == "stored" or MARKER not in served
        assert "hide" not in self.in_force or "rattles" not in served
        assert "block" not in self.in_force or "handle1" not in served
        if self.ann == "erased":
            assert not files_with(self.workspace) and "ann" not in repr(logged(self.workspace))
            assert not rows(self.workspace, edit_grounds, edit_grounds.c.review_id == "ann")

    def check_every_edit_holds(self):
        shown, standing = (
            profile(self.workspace),
            self.in_force.keys() - (set() if self.ann == "stored" else OF_ANN),
        )
        assert {each.id for each in logged(self.workspace) if each.state == "active"} == {
            self.in_force[name].id for name in standing
        }
        assert (MARKER in shown.text) == ("borrow" in standing)
        assert ("Tea is ready in moments." in shown.text) == ("reword" in standing)
        assert ("rattles" in shown.text) != ("hide" in standing)
        assert "pin" not in standing or shown.highlights[0].id == self.in_force["pin"].highlight_id
        with self.workspace.store.read() as conn:
            assert overviews_of(conn, ["kettle"])["kettle"].status == open_item(conn, "kettle").status


@pytest.fixture
def quick_models(reader, monkeypatch):
    monkeypatch.setattr("rexha_backend.building.languages.Reader", lambda _: reader)
    monkeypatch.setattr("rexha_backend.building.profiler.Checker", WordChecker)
    return Encoder((defaults := load_settings()).encoder, defaults)


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(st.sampled_from([*EDITS, *EVENTS]), min_size=10, max_size=14))
@example(steps=[*EDITS, "back_up", "add", "change_writer", "rebuild", "erase_ann", "go_back", "move"])
@example(steps=["back_up", *EDITS, "delete_ann", "go_back", "delete_ann", "back_up", "erase_ann", "move"])
def test_edits_survive_and_erased_words_do_not(tmp_path, quick_models, steps):
    shop = Shop(Path(mkdtemp(dir=tmp_path)), quick_models)
    for step in steps:
        shop.toggle(step) if step in EDITS else getattr(shop, step)()
        shop.check_nothing_withdrawn_is_served()
        if step not in EDITS:
            shop.build()
        shop.check_every_edit_holds()
    shop.workspace.store.close()


def test_a_restore_erases_a_rewording_of_words_that_no_erasure_could_reach(tmp_path, quick_models):
    shop = Shop(tmp_path, quick_models)
    shop.back_up()
    writes.put(shop.workspace, [review("later", "kettle", "Mine is chartreuse.")])
    edit(shop.workspace, "reword", "handle", text="the chartreuse handle stays cool")
    shop.go_back()
    assert not files_with(shop.workspace, "chartreuse")
