"""Callers who have no key, send nonsense, or stop listening. The server has the audit log and no Triton."""

import random
import socket
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import grpc
import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings

from rexha.v1 import explainer_pb2 as pb
from rexha_backend.api.bulk import MAX_BULK_STREAMS
from rexha_backend.api.grpc_server import SERVICE
from rexha_backend.api.routes import ROUTES
from rexha_backend.errors import MAX_ERROR_BYTES
from rexha_backend.operations.backup import backup, restore
from rexha_backend.plugins.keys import create_key
from tests.calls import eventually, fails_with
from tests.changes import with_settings

PATIENCE = 120  # seconds, after which a call counts as hung
JSON = {"content-type": "application/json"}
TEXTS = ["", "\0", "a\0b", " ", "\u202e", "é" * 300, "a@example.com", "%", "\U0010ffff", "-1", "1e999"]
NUMBERS = [0, 1, 2, 100, 2**31 - 1]
FAULTS = {"INTERNAL", "UNKNOWN", "UNAVAILABLE", "DEADLINE_EXCEEDED"}


@pytest.fixture(scope="module")
def target(new_shop, new_postgres_database, tmp_path_factory):
    """On PostgreSQL, which refuses more values than SQLite does."""
    shop, folder, url = new_shop(), tmp_path_factory.mktemp("hostile"), new_postgres_database()
    backup(shop.workspace, folder / "backup")
    shop.workspace = with_settings(shop.workspace, workspace=folder / "workspace", database_url=url)
    restore(shop.workspace, folder / "backup", no_erasures=True)
    key = {"authorization": f"Bearer {create_key(shop.workspace.store, 'boss', 'admin')}"}
    with (
        shop.launch(database_url=url, triton=False, plugins=("audit",), idle_timeout=2) as server,
        httpx.Client(base_url=server.http_address, headers=key | JSON, timeout=PATIENCE) as http,
        # A small window that does not grow, so that a stream which is not read soon blocks.
        grpc.insecure_channel(server.address, [("grpc.http2.bdp_probe", 0)]) as channel,
    ):

        def call(name, messages, key=key):
            """Any call, as a stream of raw messages."""
            method = channel.stream_stream(f"/{SERVICE.full_name}/{name}")
            return method(iter(messages), metadata=list(key.items()), timeout=PATIENCE)

        yield SimpleNamespace(shop=shop, http=http, call=call, key=key)


def counted(target, method, status):
    line = f'rexha_calls_total{{method="{method}",status="{status}"}} '
    return float(target.http.get("/metrics").text.partition(line)[2].partition("\n")[0] or 0)


def post_head(target, path, length, headers):
    """A connection on which a request has been sent up to its body."""
    url = target.http.base_url
    connection = socket.create_connection((url.host, url.port), PATIENCE)
    lines = "".join(f"{name}: {value}\r\n" for name, value in (headers | JSON).items())
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nhost: {url.host}\r\ncontent-length: {length}\r\n{lines}\r\n".encode()
    )
    return connection


def until_set(event, first=()):
    yield from first
    event.wait(PATIENCE)


def test_a_key_is_checked_before_any_body_has_come(target):
    for path in (*(method.path for method in ROUTES), "/console/search", "/v1/write%0A"):
        with post_head(target, path, 1000, {}) as connection:
            assert connection.recv(12) == b"HTTP/1.1 401", path
    done = threading.Event()
    for method in ROUTES:
        with fails_with("UNAUTHENTICATED"):
            list(target.call(method.name, until_set(done), key={}))
    done.set()


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("write", {"reviews": [1] * 300_000}),
        ("write", {"reviews": [{"a": 1, "b": 2}] * 1000}),
        ("bulk-explain", [1] * 300_000),
        ("update-block-list", {"add": {"words": [1] * 300_000}}),
        ("explain", {"k" * 900_000: 1}),
        ("explain", dict.fromkeys(map(str, range(50_000)), 1)),
        ("../console/search", dict.fromkeys(map(str, range(5000)), 1)),
    ],
    ids=range(7),
)
def test_an_error_does_not_grow_with_the_request(target, path, body):
    response = target.http.post(f"/v1/{path}", json=body)
    assert response.status_code == 400 and len(response.content) < 2 * MAX_ERROR_BYTES


def test_a_long_error_keeps_its_status_over_grpc(target):
    options = pb.Options(interests=["x" * 101] * 20, recent_item_ids=[""] * 100)
    with fails_with("INVALID_ARGUMENT", "options"):
        list(target.call("Explain", [pb.ExplainRequest(item_ids=["a"], options=options).SerializeToString()]))
    with fails_with("INVALID_ARGUMENT", "1000"):
        list(target.call("Write", [pb.WriteRequest(reviews=[{}] * 20_000).SerializeToString()]))


def test_a_nul_in_a_user_id_is_a_new_shopper(target):
    response = target.http.post("/v1/explain", json={"user_id": "a\0b", "item_ids": target.shop.items[:1]})
    assert response.json()["explanations"][0]["user_id"] == "a\0b"


def test_idle_streams_give_up_their_slots(target):
    pair = pb.BulkExplainRequest(item_id="x" * 256).SerializeToString()
    done, before = threading.Event(), counted(target, "BulkExplain", "DEADLINE_EXCEEDED")
    silent = [target.call("BulkExplain", until_set(done)) for _ in range(MAX_BULK_STREAMS - 1)]
    deaf = target.call("BulkExplain", [pair] * 100_000)
    eventually(lambda: counted(target, "BulkExplain", "DEADLINE_EXCEEDED") == before + MAX_BULK_STREAMS)
    assert len(list(target.call("BulkExplain", [pair]))) == 1
    with fails_with("DEADLINE_EXCEEDED", "neither sent nor read"):
        list(silent[0])
    done.set()
    deaf.cancel()


def test_idle_http_callers_are_cut_off(target):
    before = counted(target, "BulkExplain", "DEADLINE_EXCEEDED")
    body = b"[" + b",".join([b"{}"] * 300_000) + b"]"
    with ExitStack() as stack:
        deaf, silent = (
            stack.enter_context(post_head(target, "/v1/bulk-explain", len(body), target.key)) for _ in "ab"
        )
        deaf.sendall(body)
        eventually(lambda: counted(target, "BulkExplain", "DEADLINE_EXCEEDED") == before + 2)
        assert silent.recv(12) == b"HTTP/1.1 504"


@pytest.mark.parametrize("method", ROUTES, ids=lambda method: method.name)
def test_schemathesis_finds_no_fault(target, method):
    document = target.http.get("/openapi.json").json()
    del document["paths"][method.path]["post"]["security"]  # or it would send keys of its own making
    operation = schemathesis.openapi.from_dict(document)[method.path]["POST"]
    valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

    @settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(valid | invalid)
    def check(case):
        response = case.call(base_url=str(target.http.base_url), headers=target.key, timeout=PATIENCE)
        # A generated `timeout_ms` can be too short.
        assert response.status_code < 500 or response.status_code == 504, response.text
        assert response.status_code != 401 and '"INTERNAL"' not in response.text
        assert response.status_code == 200 or "error" in response.json()

    check()


def filled(message, rng, texts):
    for field in message.DESCRIPTOR.fields:
        for _ in range(rng.randrange(3)):
            if field.message_type:
                inner = getattr(message, field.name)
                filled(inner.add() if field.is_repeated else inner, rng, texts)
                continue
            floats = [float("nan"), float("inf"), -1e30, 4.0]
            kinds = {field.CPPTYPE_STRING: texts, field.CPPTYPE_BOOL: [True, False]}
            kinds |= {field.CPPTYPE_DOUBLE: floats, field.CPPTYPE_FLOAT: floats}
            value = rng.choice(kinds.get(field.cpp_type, NUMBERS))
            if field.type == field.TYPE_BYTES:
                value = value.encode()
            if field.is_repeated:
                getattr(message, field.name).append(value)
            else:
                setattr(message, field.name, value)
    return message


def damaged(data, rng):
    at = rng.randrange(len(data) + 1)
    return rng.choice([data[:at], data[:at] + rng.randbytes(2) + data[at + 1 :], rng.randbytes(at), data * 2])


@pytest.mark.parametrize("method", ROUTES, ids=lambda method: method.name)
def test_malformed_grpc_messages_find_no_fault(target, method):
    rng, kind = random.Random(method.name), getattr(pb, SERVICE.methods_by_name[method.name].input_type.name)
    texts = [*TEXTS, *target.shop.items[:4] * 2, target.shop.users[0], "auto"]
    for _ in range(60):
        data = filled(kind(), rng, texts).SerializeToString()
        messages = rng.choice(
            [[data], [data], [data], [damaged(data, rng)], [damaged(data, rng)], [], [data] * 2]
        )
        try:
            assert not any(b"INTERNAL" in reply for reply in target.call(method.name, messages)), messages
        except grpc.RpcError as error:
            assert error.code().name not in FAULTS, (messages, error.details())
