"""The first and last stages, on pairs that are built directly."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from rexha_backend.adapters import shipped
from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.verify import VerifyStage
from rexha_backend.lookup.past import PastItem
from rexha_backend.methods.language_model import load_tokens
from rexha_backend.methods.rexha.notes import notes_of
from rexha_backend.methods.rexha.prompt import EXAMPLES
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.versions import PROJECTOR_FILE, PROMPT_RECIPE, ModelVersion
from rexha_backend.wording.compose import text_of, word_plan
from rexha_backend.wording.slots import UNFILLED
from tests.planning.made import (
    GRIP,
    LEAKS,
    QUIET,
    VERSION,
    agrees,
    bought,
    fan,
    highlight,
    kettle,
    pair,
    shopper,
)

KETTLE = kettle(highlight(GRIP, 30), highlight(QUIET, 20))
FAN_OWNER = {"user": shopper(), "past": [bought(fan(), 5)]}


@pytest.fixture
def prepare(workspace, tiny_llama):
    def prepare(item=KETTLE, version=None, **fields):
        asked = pair(
            item, version=version or VERSION.model_copy(update={"base_llm": str(tiny_llama)}), **fields
        )
        stage.catalogue.lookup = lambda _: [asked]
        return stage.prepare([asked.query])[0]

    with closing(ContextStage(workspace)) as stage:
        stage.catalogue.checker = SimpleNamespace(
            probabilities=lambda asked: {each: float(agrees(each)) for each in asked}
        )
        yield prepare


@pytest.fixture
def finish(workspace):
    def finish(draft, text):
        return stage.finish([draft], [text and np.array(load_tokens(draft.llm).encode(text))])[0]

    with closing(VerifyStage(workspace)) as stage:
        stage._entailment = SimpleNamespace(entails=lambda pairs: [True] * len(pairs))
        yield finish


def faithful(draft):
    return text_of(draft.plan, 1, UNFILLED)


@pytest.mark.parametrize(
    ("fields", "personalised"),
    [
        pytest.param({}, False, id="a stranger"),
        pytest.param({"user": shopper(ratings={4: 3})}, False, id="known only by ratings"),
        pytest.param({"user": shopper(LEAKS)}, False, id="tastes that do not bear on it"),
        pytest.param({"past": [PastItem.viewed(fan(highlight(LEAKS, 8)))]}, False, id="an unlike item"),
        pytest.param(FAN_OWNER, True, id="a link"),
        pytest.param(FAN_OWNER | {"max_length": 60}, True, id="another lead, with no room for its link"),
        pytest.param({"user": shopper(GRIP), "max_length": 60}, False, id="the same lead, with no room"),
    ],
)
def test_personalised_means_that_a_stranger_is_told_something_else(prepare, fields, personalised):
    own = prepare(**fields).draft.fallback
    theirs = prepare(max_length=fields.get("max_length", 240)).draft.fallback
    assert own.personalised == (own.text != theirs.text) == personalised


def test_the_strangers_text_is_planned_again_when_the_item_changes(prepare):
    assert not prepare(replace(KETTLE, revision=1), user=shopper()).draft.fallback.personalised
    changed = replace(kettle(highlight(QUIET, 20)), revision=2)
    assert not prepare(changed, user=shopper()).draft.fallback.personalised


def test_generate_false_asks_no_model_and_is_final(prepare, finish):
    usual, (request, draft) = prepare(**FAN_OWNER), prepare(**FAN_OWNER, generate=False)
    assert usual.request is not None and request is None
    explanation = finish(draft, None)
    assert explanation == draft.fallback == usual.draft.fallback
    assert (explanation.source, explanation.provisional) == ("extractive", False)


def test_quotes_are_served_without_a_model(prepare):
    request, draft = prepare(kettle(highlight(GRIP, 30, quoted=True)))
    assert request is None and "\u201cThe handle is easy to hold.\u201d" in draft.fallback.text


def test_a_faithful_text_is_served_with_the_composed_ones_claims(prepare, finish):
    draft = prepare(**FAN_OWNER).draft
    explanation = finish(draft, faithful(draft))
    assert (explanation.source, explanation.text) == ("generated", word_plan(draft.plan, 1).text)
    for name in ("claims", "evidence", "label", "personalised"):
        assert getattr(explanation, name) == getattr(draft.fallback, name)


def test_an_invented_or_overlong_text_gives_way_to_the_composed_one(prepare, finish):
    draft = prepare().draft
    assert finish(draft, f"{faithful(draft)} It is waterproof.") == draft.fallback
    short = prepare(max_length=60).draft
    assert finish(short, faithful(short)) == short.fallback


def test_a_block_between_the_stages_withholds_the_text(prepare, finish, workspace):
    draft = prepare(**FAN_OWNER).draft
    update_blocks(workspace.store, {"word": ["quiet"]}, {})
    explanation = finish(draft, faithful(draft))
    assert (explanation.source, explanation.text, explanation.label) == ("none", "", "")
    assert not explanation.personalised


def trained(folder, llm, **fields):
    """From a manifest as 0.2.0 wrote it, which names no recipe."""
    manifest = VERSION.model_dump(exclude={"prompt_recipe"})
    manifest |= {"path": folder / "v", "base_llm": str(llm), "tuned_llm": "v", "trained": True}
    return ModelVersion(**manifest | fields)


def test_only_training_on_an_older_grounded_prompt_is_outdated(tmp_path):
    assert trained(tmp_path, "base").outdated
    for fields in ({"prompt_recipe": PROMPT_RECIPE}, {"prompt": "paper"}, {"trained": False}):
        version = trained(tmp_path, "base", **fields)
        assert not version.outdated and version.llm == str(tmp_path / "v" / "llm")


def test_the_shipped_adapter_serves_its_base_until_that_is_trained(tmp_path, workspace):
    adapter, settings = shipped("generator"), workspace.settings
    merged = str(adapter.merged(settings))
    for fields in (
        {},
        {"trained": False, "tuned_llm": None},
        {"prompt_recipe": PROMPT_RECIPE, "tuned_llm": None},
    ):
        version = trained(tmp_path, adapter.base, **fields)
        assert version.served_llm(settings) == merged and adapter.digest in version.llm_key
    tuned = trained(tmp_path, adapter.base, prompt_recipe=PROMPT_RECIPE)
    assert (tuned.served_llm(settings), tuned.llm_key) == (str(tmp_path / "v" / "llm"), "v")
    assert (
        trained(tmp_path, adapter.base, prompt="paper", tuned_llm=None).served_llm(settings) == adapter.base
    )


def test_an_outdated_version_is_served_as_if_untrained(prepare, tmp_path, tiny_llama):
    version = trained(tmp_path, tiny_llama)
    version.path.mkdir()
    (version.path / PROJECTOR_FILE).write_text("never read")
    request, draft = prepare(version=version, embeddings=np.ones((2, 4), np.float32), **FAN_OWNER)
    assert (draft.llm, draft.model_version, request.prompt_table) == (str(tiny_llama), "v", None)
    np.testing.assert_array_equal(request.input_ids, prepare(**FAN_OWNER).request.input_ids)


def test_only_a_model_that_was_never_taught_is_shown_examples(prepare, tmp_path, tiny_llama):
    current = trained(tmp_path, tiny_llama, tuned_llm=None, prompt_recipe=PROMPT_RECIPE)
    adapted = VERSION.model_copy(update={"base_llm": shipped("generator").base})
    for version, has_examples in ((None, True), (current, False), (adapted, False)):
        request, draft = prepare(version=version)
        prompt = load_tokens(draft.llm).decode(request.input_ids)
        assert "\n".join(map(str, notes_of(draft.plan))) in prompt
        assert (EXAMPLES[0][1] in prompt) == has_examples
