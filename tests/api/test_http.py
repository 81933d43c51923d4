import json

import httpx
import pytest

from rexha_backend.api.routes import ROUTES
from rexha_backend.api.service import MAX_MESSAGE_BYTES
from rexha_backend.batch.sources import explanation_from
from rexha_backend.types import Explanation
from tests.calls import eventually

JSON = {"content-type": "application/json"}


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.http_address, timeout=120) as opened:
        yield opened


def test_json_and_protobuf_carry_the_same_explanation(http, client, shop):
    request = {"user_id": shop.users[0], "item_ids": [shop.items[0], "missing"]}
    answer = http.post("/v1/explain?timeout_ms=100000", json=request).json()
    expected = explanation_from(client.explain(**request).explanations[0])
    assert Explanation.model_validate(answer["explanations"][0]) == expected
    assert answer["errors"][0]["status"] == "NOT_FOUND"


def test_streams_are_json_lines(http, shop):
    slate = [shop.items[0], "missing"]
    for path, body in (("stream", {"item_ids": slate}), ("bulk", [{"item_id": item} for item in slate])):
        lines = http.post(f"/v1/{path}-explain", json=body).text.splitlines()
        good, bad = sorted(map(json.loads, lines), key=lambda line: line["index"])
        assert (good["explanation"]["item_id"], bad["error"]["item_id"]) == tuple(slate)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({"json": {"item_ids": ["missing"]}}, 404, "NOT_FOUND"),
        ({"json": {"item_ids": ["a"], "typo": 1}}, 400, "typo"),
        ({"content": "{", "headers": {"content-type": "application/json"}}, 400, "JSON"),
        ({"content": '{"item_ids": ["a"]}', "headers": {"content-type": "text/plain"}}, 400, "content-type"),
        ({"json": {"item_ids": ["a" * MAX_MESSAGE_BYTES]}}, 413, "Too Large"),
        ({"content": b"\xff{", "headers": JSON}, 400, "JSON"),
        ({"content": "[" * 100_000, "headers": JSON}, 400, "JSON"),
        ({"content": '{"item_ids": ["\\ud800"]}', "headers": JSON}, 400, "JSON"),
        ({"json": {"item_ids": ["a"]}, "params": {"timeout_ms": "soon"}}, 400, "timeout_ms"),
        ({"json": {"item_ids": ["a"]}, "headers": {"host": "shop.example"}}, 403, "localhost"),
    ],
)
def test_refusals(http, arguments, code, words):
    response = http.post("/v1/explain", **arguments)
    assert (response.status_code, words in response.text) == (code, True), response.text
    assert response.json()["error"].keys() == {"status", "message"}


def test_a_wrong_path_or_verb_gets_the_same_kind_of_body(http):
    responses = http.post("/v1/nothing"), http.get("/v1/explain"), http.get("/nothing")
    assert [(r.status_code, r.json()["error"]["status"]) for r in responses] == [
        (404, "NOT_FOUND"),
        (405, "INVALID_ARGUMENT"),
        (404, "NOT_FOUND"),
    ]


@pytest.mark.parametrize("field", ["rating", "time"])
def test_true_is_not_a_number(http, shop, field):
    response = http.post("/v1/write", json={"reviews": [{"item_id": shop.items[0], field: True}]})
    assert response.status_code == 400 and field in response.text


def test_openapi_readiness_and_stats(http, client, shop):
    assert {method.path for method in ROUTES} <= http.get("/openapi.json").json()["paths"].keys()
    assert "ExplainRequest" in http.get("/openapi.json").json()["components"]["schemas"]
    # Readiness is that of the latest probe, on a server that other tests share.
    assert eventually(lambda: http.get("/readyz").status_code == 200)
    client.explain("", shop.items[:1])
    assert http.post("/v1/get-stats", json={}).json()["p99_ms"] > 0
