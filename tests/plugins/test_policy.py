from contextlib import contextmanager
from pathlib import Path

import pytest
from hatchling.build import build_wheel

from rexha_backend.errors import Forbidden, InvalidInput, RexhaError
from rexha_backend.explain.context import ContextStage
from rexha_backend.plugins import Call, Plugin, Policy, load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.store.schema import items
from rexha_backend.types import Evidence, Explanation, Query
from rexha_backend.workspace import Workspace

EVIDENCE = Evidence(kind="review", id="r1", item_id="i1", quote="The Caf\u00e9-style GRINDER is quiet")
EXPLANATION = Explanation(
    explanation_id="e", user_id="u", item_id="i1", text="It is classy.", source="generated", model_version="v"
)


def with_plugins(workspace, *names):
    return Workspace(workspace.settings.model_copy(update={"plugins": names}))


@pytest.mark.parametrize(
    ("kind", "value", "admitted"),
    [
        ("word", "grinder", False),
        ("word", "CAFE\u0301 style", False),
        ("word", "grind", True),
        ("word", "quiet grinder", True),
        ("review", "r1", False),
        ("review", "r2", True),
        ("item", "i1", False),
    ],
)
def test_a_block_acts_at_once_and_can_be_undone(workspace, kind, value, admitted):
    policy = load_policy(workspace)
    before = policy.revision()
    update_blocks(workspace.store, {kind: [value]}, {})
    assert (policy.revision() != before, policy.admits(EVIDENCE)) == (True, admitted)
    update_blocks(workspace.store, {}, {kind: [value]})
    assert (policy.revision(), policy.admits(EVIDENCE)) == (before, True)


def test_a_blocked_word_of_the_models_own_withholds_the_text(workspace):
    policy = load_policy(workspace)
    update_blocks(workspace.store, {"word": ["class"]}, {})
    assert policy.review(EXPLANATION) == EXPLANATION
    update_blocks(workspace.store, {"word": ["classy"]}, {})
    assert (policy.review(EXPLANATION).text, policy.review(EXPLANATION).source) == ("", "none")


def test_blocking_an_item_blocks_its_variants_even_later_ones(workspace):
    policy = load_policy(workspace)
    update_blocks(workspace.store, {"item": ["parent"]}, {})
    assert not policy.allows("parent")
    with workspace.store.write() as conn:
        conn.execute(items.insert().values(key=1, id="parent"))
        conn.execute(items.insert().values(key=2, id="variant", parent_key=1))
    assert (policy.allows("variant"), policy.allows("other")) == (False, True)


def test_the_stages_cite_no_blocked_review(own_workspace):
    query = Query(item_id="hush-grinder")
    stage = ContextStage(own_workspace)
    cited = [each.id for each in stage.prepare([query])[0].draft.fallback.evidence if each.kind == "review"]
    update_blocks(own_workspace.store, {"review": cited}, {})
    after = stage.prepare([query])[0].draft.fallback
    stage.close()
    assert cited and not {each.id for each in after.evidence} & set(cited)


class Broken(Plugin):
    @contextmanager
    def around(self, call):
        yield
        raise OSError("/a/secret/path")

    def admits(self, evidence):
        raise OSError("/a/secret/path")

    def review(self, explanation):
        return None


def test_a_failing_plugin_fails_closed_unless_it_only_observes(workspace):
    def call(policy):
        with policy.around(Call("Explain")):
            return True

    for hook in (call, lambda policy: policy.admits(EVIDENCE), lambda policy: policy.review(EXPLANATION)):
        with pytest.raises(RexhaError, match=r"^The plugin 'broken' failed, so the request was refused\.$"):
            hook(Policy({"broken": Broken(workspace)}))
        assert hook(Policy({"observer": type("Observer", (Broken,), {"fails_closed": False})(workspace)}))


def test_a_misspelled_plugin_is_refused(workspace):
    with pytest.raises(InvalidInput, match=r"adit.*audit"):
        load_policy(with_plugins(workspace, "adit"))


def test_the_example_package_is_found_by_its_entry_point(workspace, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(Path(__file__).parents[2] / "examples/house_style")
        wheel = build_wheel(str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path / wheel)
    policy = load_policy(with_plugins(workspace, "house_style"))
    assert policy.revision() == "house_style=1"
    assert policy.admits(EVIDENCE) and not policy.admits(EVIDENCE.model_copy(update={"quote": "LOUD"}))
    assert policy.review(EXPLANATION.model_copy(update={"fit": "poor"})).source == "none"
    with pytest.raises(Forbidden), policy.around(Call("Explain", headers={"x-shopper-agent": "SearchBot"})):
        pass
