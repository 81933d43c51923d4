"""A method that overrides one step is served through the stages, which know nothing of it."""

import sys
from contextlib import closing
from types import SimpleNamespace
from typing import get_args

import pytest

from rexha_backend.explain.context import ContextStage
from rexha_backend.explain.verify import VerifyStage
from rexha_backend.methods import method_class
from rexha_backend.methods.base import Method
from rexha_backend.types import MethodName
from rexha_backend.wording.compose import Wording
from rexha_backend.wording.explanation import explanation_of
from tests.planning.made import GRIP, highlight, kettle, pair


class Label(Method):
    def compose(self, plan):
        lead = plan.highlights[0]
        return explanation_of(plan, Wording(f"{lead.label}!", lead.label, [lead.claim]), "extractive")


@pytest.mark.parametrize("name", [*get_args(MethodName), "paper"])
def test_every_name_has_a_method(name):
    assert issubclass(method_class(name), Method)


def test_a_method_without_a_model_gives_the_fallback_and_the_answer(workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "rexha_backend.methods.rexha", SimpleNamespace(METHOD=Label))
    asked = pair(kettle(highlight(GRIP, 30)))
    with closing(ContextStage(workspace)) as context, closing(VerifyStage(workspace)) as verifier:
        context.catalogue.lookup = lambda _: [asked]
        [(request, draft)] = context.prepare([asked.query])
        assert request is None and draft.fallback.text == "The handle is easy to hold!"
        assert verifier.finish([draft], [None]) == [draft.fallback]
