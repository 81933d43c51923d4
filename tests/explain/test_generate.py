"""The second stage, with engines that only note when they load and close."""

import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from rexha_backend.explain import generate
from rexha_backend.explain.generate import GenerateStage
from rexha_backend.llm.contract import Generator, Request
from rexha_backend.methods.base import Method
from tests.planning.made import VERSION

REQUEST = Request(np.zeros(1, np.int32), max_new_tokens=1)


def test_a_stage_starts_without_the_index():
    code = "import sys, rexha_backend.explain.explainer; sys.exit('pymilvus' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_switch_frees_the_old_model_before_it_loads_the_new(workspace, monkeypatch):
    events, active = [], ["old"]

    class Engine(Generator):
        def __init__(self, model):
            self.model, self.future = model, Future()
            events.append(f"load {model}")

        def submit(self, request):
            return self.future

        def close(self):
            events.append(f"free {self.model}" if self.future.done() else "free too soon")

    def version(name):
        return VERSION.model_copy(update={"id": name, "base_llm": name})

    monkeypatch.setattr(Method, "open_generator", lambda _, model, settings: Engine(model))
    monkeypatch.setattr(generate, "find_version", lambda _, name: version(name))
    monkeypatch.setattr(generate, "active_version", lambda _: version(active[-1]), raising=False)
    stage = GenerateStage(workspace)
    in_flight = stage.submit("old", REQUEST)
    active.append("new")
    with ThreadPoolExecutor(1) as thread:
        switching = thread.submit(stage.submit, "new", REQUEST)
        in_flight.set_result(REQUEST.input_ids)
        switching.result().set_result(REQUEST.input_ids)
    assert events == ["load old", "free old", "load new"]

    assert not len(stage.submit("old", REQUEST).result(0)), "a straggler loads nothing"
    active.append("old")
    stage.submit("old", REQUEST)
    assert events[3:] == ["free new", "load old"]
