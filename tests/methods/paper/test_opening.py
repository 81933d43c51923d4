"""The paper prompt's text can be made to open with the item's name."""

from dataclasses import replace

import numpy as np
import pytest

from rexha_backend.llm.tokens import Tokens
from rexha_backend.methods.base import Draft
from rexha_backend.methods.paper.method import PaperMethod
from rexha_backend.methods.paper.opening import usual_opening
from rexha_backend.settings import load_settings
from rexha_backend.store.targets import Target
from tests.planning.made import GRIP, VERSION, highlight, kettle, pair, plan_of


class Planners:
    plan = staticmethod(plan_of)


@pytest.fixture(scope="module")
def tokens(tiny_llama):
    return Tokens(tiny_llama)


@pytest.fixture
def prepare(tiny_llama):
    def prepare(title="Swift Kettle (2 litres)", opening="Buy the ", **settings):
        item = replace(kettle(highlight(GRIP, 30)), title=title)
        asked = pair(item, version=VERSION.model_copy(update={"opening": opening}))
        method = PaperMethod(load_settings(verify=False, **settings))
        plan = method.plan(asked, Planners())
        draft = Draft(plan=plan, fallback=method.compose(plan), llm=str(tiny_llama), prompt="paper")
        # The last stage may be in another process.
        return method, Draft.model_validate_json(draft.model_dump_json()), method.request(asked, draft)

    return prepare


def test_by_default_there_is_no_opening(prepare, tokens):
    *_, request = prepare()
    assert "Buy" not in tokens.decode(request.input_ids)


def test_the_request_carries_the_decoding_settings(prepare):
    *_, request = prepare(candidates=4, repeat_penalty=1.5)
    assert (request.candidates, request.repeat_penalty) == (4, 1.5)


def test_the_model_continues_the_opening_which_counts_towards_the_length(prepare, tokens):
    method, draft, request = prepare(name_item=True, max_new_tokens=40)
    assert tokens.decode(request.input_ids).endswith("assistant\nBuy the Swift Kettle")
    assert request.max_new_tokens == 40 - len(tokens.encode("Buy the Swift Kettle"))
    _, wording = method.finish(draft, np.array(tokens.encode(" today."), np.int32), lambda _: [])
    assert wording.text == "Buy the Swift Kettle today."


@pytest.mark.parametrize(
    "fields",
    [
        {"title": ""},
        {"title": "(x)"},
        {"opening": None},
        {"max_new_tokens": 3},
    ],
)
def test_no_opening_without_a_name_a_habit_or_room(prepare, fields):
    named, plain = (prepare(name_item=name_item, **fields)[2] for name_item in (True, False))
    assert (list(named.input_ids), named.max_new_tokens) == (list(plain.input_ids), plain.max_new_tokens)


def targets(*answers):
    return [Target(answer, "", "", None, 0, 0, "", "", "Emma: A Novel") for answer in answers]


def test_the_opening_is_the_usual_one_that_starts_as_most_targets_do():
    naming = ['Buy "Emma" now.'] * 3 + ['Buy the book "Emma" now.'] * 2 + ["Buy the book for Emma."]
    assert usual_opening(targets(*naming, *["Buy the book for its wit."] * 9)) == 'Buy the book "'


@pytest.mark.parametrize(
    "answers",
    [[], ["Buy Emma."] * 2 + ["Buy it."] * 98, ["Buy it for its wit, its plot and its heroine, Emma."] * 5],
)
def test_targets_that_seldom_open_with_a_name_give_no_opening(answers):
    assert usual_opening(targets(*answers)) is None
