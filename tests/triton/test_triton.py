"""Triton's own protocol, from a stock client."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException

from rexha.v1 import explainer_pb2 as pb
from rexha_backend import writes
from rexha_backend.answering.batches import MAX_BATCH
from rexha_backend.batch.sources import explanation_from
from rexha_backend.explain.explainer import Explainer
from rexha_backend.server.launcher import launch
from rexha_backend.triton.process import built_in_repository
from rexha_backend.types import Explanation, Query
from rexha_client import Client
from tests.calls import eventually, strings
from tests.changes import with_settings

SILENT_GENERATOR = """
from pathlib import Path
import numpy as np
from rexha_backend import writes
from rexha_backend.triton.models.common import inputs, response
from rexha_backend.workspace import Workspace

class TritonPythonModel:
    def execute(self, requests):
        meanwhile = Path(__file__).with_name("meanwhile.py")
        if meanwhile.exists() and any("end_id" in inputs(one) for one in requests):  # a trial has none
            exec(meanwhile.read_text())
            meanwhile.unlink()
        nothing = {"output_ids": np.empty((1, 0), np.int32), "sequence_length": np.zeros(1, np.int32)}
        return [response(nothing) for _ in requests]
"""


@pytest.fixture
def triton(server):
    with InferenceServerClient(server.triton_address) as opened:
        yield opened


def explain(triton, **values):
    result = triton.infer("rexha", strings(**values))
    explanation = Explanation.model_validate_json(result.as_numpy("explanation").item())
    assert result.as_numpy("text").item().decode() == explanation.text
    return explanation


def generation(tokens, **others):
    numbers = {"input_ids": 5, "input_lengths": 1, "request_output_len": tokens, **others}
    return [
        InferInput(name, [1, 1], "INT32").set_data_from_numpy(np.array([[value]], np.int32))
        for name, value in numbers.items()
    ]


def test_concurrent_infers_match_the_stages_in_process_beside_the_server(shop, own_workspace):
    """With the shipped generator, whose own texts pass the check."""
    queries = [Query(user_id=user, item_id=item) for user in ("", *shop.users[:2]) for item in shop.items[:4]]
    with (
        launch(workspace=own_workspace.path, worker=False, threads=1) as server,
        InferenceServerClient(server.triton_address) as triton,
        ThreadPoolExecutor(len(queries)) as pool,
    ):
        served = list(pool.map(lambda q: explain(triton, user_id=q.user_id, item_id=q.item_id), queries))
        composed = explain(triton, user_id="", item_id=shop.items[0], options='{"generate": false}')
        with Explainer(with_settings(own_workspace, threads=1)) as explainer:
            assert served == list(explainer.explain_many(queries))
    assert (composed.source, composed.provisional) == ("extractive", False)
    assert any(each.source == "generated" and each.claims for each in served)


def test_the_ensemble_serves_the_composed_text_in_place_of_noise(triton, client, shop):
    direct = explain(triton, user_id="", item_id=shop.items[0])
    assert direct.source == "extractive" and direct.label and direct.evidence[0].end
    assert direct == explanation_from(client.explain("", shop.items[:1]).explanations[0])


def test_a_slate_longer_than_a_batch_keeps_each_pairs_text_or_error(triton, client, shop):
    slate = [*shop.items[:3], *(f"missing {number}" for number in range(MAX_BATCH)), shop.items[3]]
    served = client.explain(shop.users[3], slate, pb.Options(generate=False))
    direct = [
        explain(triton, user_id=shop.users[3], item_id=item, options='{"generate": false}')
        for item in shop.items[:4]
    ]
    assert list(map(explanation_from, served.explanations)) == direct
    assert [(one.item_id, one.status) for one in served.errors] == [(id_, "NOT_FOUND") for id_ in slate[3:-1]]


def test_a_short_request_overtakes_a_long_one_in_the_running_batch(triton):
    finished = []
    for tokens in (2000, 1):
        triton.async_infer(
            "generator", generation(tokens), lambda result, error: finished.append(result or error)
        )
    eventually(lambda: len(finished) == 2)
    assert [result.as_numpy("sequence_length").item() for result in finished] == [1, 2000]
    assert finished[1].as_numpy("output_ids").shape == (1, 1, 2000)


def test_the_generator_takes_candidates_and_a_repeat_penalty(triton):
    reward = InferInput("repeat_penalty", [1, 1], "FP32").set_data_from_numpy(np.array([[-50]], np.float32))
    output = triton.infer("generator", [*generation(6, candidates=3), reward]).as_numpy("output_ids")
    assert (output.size, len(np.unique(output))) == (6, 1)
    with pytest.raises(InferenceServerException, match="candidates"):
        triton.infer("generator", generation(6, candidates=0))


def test_an_unknown_user_is_not_personalised_and_options_apply(triton, shop):
    assert not explain(triton, user_id="nobody", item_id=shop.items[0]).personalised
    options = json.dumps({"personalise": False})
    assert not explain(triton, user_id=shop.users[0], item_id=shop.items[0], options=options).personalised


@pytest.mark.parametrize(
    ("values", "status", "words"),
    [
        ({"item_id": "missing"}, "NOT_FOUND", "no item 'missing'"),
        ({"item_id": ""}, "INVALID_ARGUMENT", "item_id"),
        ({"item_id": "a", "options": "{"}, "INVALID_ARGUMENT", "options"),
    ],
)
def test_errors_keep_their_status_and_name_no_file(triton, values, status, words):
    with pytest.raises(InferenceServerException) as caught:
        explain(triton, user_id="u", **values)
    assert caught.value.status() == f"StatusCode.{status}"
    assert words in caught.value.message() and ".py" not in caught.value.message()


def stub(server, model):
    [found] = [p for p in psutil.Process(server.pid).children(True) if f"{model}_0_0" in p.cmdline()]
    return found


def test_shared_memory_keeps_nothing_of_a_finished_or_failed_request(triton, server, shop):
    descriptors = [
        fd for m in ("context", "verify") for fd in Path(f"/proc/{stub(server, m).pid}/fd").iterdir()
    ]
    pools = [fd for fd in descriptors if str(fd.resolve()).startswith("/dev/shm/")]
    # So long that the server's own trial requests cannot overwrite it.
    options = json.dumps({"recent_item_ids": [f"{n}-xyzzy" * 25 for n in range(100)]})
    for _ in range(2):
        assert explain(triton, user_id="xyzzy", item_id=shop.items[0], options=options).text
        eventually(lambda: not any(b"xyzzy" in pool.read_bytes() for pool in pools), 30)
    with pytest.raises(InferenceServerException, match="NOT_FOUND"):
        explain(triton, user_id="xyzzy", item_id="missing", options=options)
    eventually(lambda: not any(b"xyzzy" in pool.read_bytes() for pool in pools), 30)
    assert len(pools) == 2


def test_protocols_that_write_files_are_closed_even_without_keys(triton):
    with pytest.raises(InferenceServerException, match="restricted"):
        triton.get_log_settings()


@pytest.fixture(scope="module")
def silent(shop, tmp_path_factory):
    """A server with SILENT_GENERATOR, and the file that its generator runs during the next pair."""
    repository = shutil.copytree(built_in_repository(), tmp_path_factory.mktemp("silent") / "repository")
    (repository / "generator/1/model.py").write_text(SILENT_GENERATOR)
    with shop.launch(model_repository=repository) as server:
        yield server, repository / "generator/1/meanwhile.py"


def test_a_text_that_ends_at_once_passes_through_an_ensemble(silent, shop):
    """TensorRT-LLM gives an empty tensor when the end token comes first, as this generator does."""
    server, _ = silent
    with (
        InferenceServerClient(server.triton_address) as triton,
        Client(server.address, timeout=120) as client,
    ):
        direct = explain(triton, user_id="silent", item_id=shop.items[0])
        [served] = client.explain("silent", shop.items[:1]).explanations
    assert served.text == direct.text and direct.source != "generated" and not served.provisional


def test_a_request_in_flight_says_nothing_that_was_withdrawn_meanwhile(silent, shop):
    (server, meanwhile), facts = silent, {"colour": "teal", "size": "XL"}
    writes.put(
        shop.workspace, facts=[{"item_id": "vase", "relation": r, "value": v} for r, v in facts.items()]
    )
    with InferenceServerClient(server.triton_address) as triton:
        assert "teal" in explain(triton, user_id="", item_id="vase").text
        meanwhile.write_text("writes.delete(Workspace(), [], [], [('vase', 'colour', 'teal')])")
        again = explain(triton, user_id="", item_id="vase").model_dump_json()
        assert "XL" in again and "teal" not in again
        meanwhile.write_text("writes.delete(Workspace(), [], ['vase'])")
        with pytest.raises(InferenceServerException, match="NOT_FOUND"):
            explain(triton, user_id="", item_id="vase")
