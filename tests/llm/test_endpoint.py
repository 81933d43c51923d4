"""The endpoint client, against a scripted server. tests/building/test_llama_server.py uses a real one."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.llm import endpoint as module
from rexha_backend.llm.chat import RemoteModel
from rexha_backend.llm.endpoint import Endpoint
from rexha_backend.settings import load_settings

HELLO = [("user", "hello")]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.seen.append((self.path, self.headers["Authorization"]))
        server.bodies.append(body)
        server.headers = self.headers
        if server.barrier:
            server.active.append(1)
            server.most = max(server.most, len(server.active))
            server.barrier.wait(30)
            server.active.pop()
        echo = {"choices": [{"message": body["messages"][0], "finish_reason": "stop"}]}
        if server.model:
            server.script.append(server.model(body))
        status, headers, reply = server.script.pop(0) if server.script else (200, {}, echo)
        if status:  # otherwise, hang up
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: object) -> None:
        pass


@pytest.fixture
def server(monkeypatch) -> Iterator[ThreadingHTTPServer]:
    waits: list[float] = []
    monkeypatch.setattr("openai._base_client.time.sleep", waits.append)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.seen, server.barrier, server.active, server.most = [], [], None, [], 0
        server.waits, server.bodies, server.model = waits, [], None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint(server) -> Iterator[Endpoint]:
    url = f"http://127.0.0.1:{server.server_port}/v1/"
    settings = load_settings(
        endpoint_url=url, endpoint_model="m", endpoint_key="s3cret", endpoint_concurrency=3
    )
    with Endpoint(settings) as endpoint:
        yield endpoint


def test_replies_keep_their_order_within_the_concurrency_bound(server, endpoint):
    server.barrier = threading.Barrier(3)
    replies = endpoint.complete_many([[("user", str(number))] for number in range(12)], 8)
    assert [reply.text for reply in replies] == list(map(str, range(12)))
    assert server.most == 3
    assert set(server.seen) == {("/v1/chat/completions", "Bearer s3cret")}


def test_transient_faults_are_retried_and_retry_after_is_obeyed(server, endpoint):
    server.script = [(0, {}, {}), (503, {}, {}), (429, {"Retry-After": "40"}, {})]
    assert endpoint.complete(HELLO, 8).text == "hello"
    assert server.waits[0] < server.waits[1] <= 1
    assert sum(server.waits[2:]) == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ([(500, {}, {})] * module.ATTEMPTS, Unavailable, "HTTP 500"),
        ([(429, {"Retry-After": "86400"}, {})], Unavailable, "Retry-After 86400"),
        ([(401, {}, {"error": "bad key s3cret"})], InvalidInput, r"bad key \*\*\*"),
        ([(307, {"Location": "/elsewhere"}, {})], InvalidInput, "HTTP 307"),
        ([(200, {}, {"choices": []})], InvalidInput, "not a chat completion"),
    ],
)
def test_lasting_faults_give_a_clear_error(server, endpoint, script, error, message):
    server.script = list(script)
    with pytest.raises(error, match=message):
        endpoint.complete(HELLO, 8)
    assert len(server.seen) == len(script)


def test_a_summariser_passes_over_a_refused_text_but_not_a_refused_key(server):
    url = f"http://127.0.0.1:{server.server_port}"
    with RemoteModel(load_settings(endpoint_url=url, endpoint_model="m")) as model:
        server.script = [(400, {}, {"error": "content filter"})]
        assert model.complete(HELLO, 8).text == ""
        server.script = [(401, {}, {})] * 2
        with pytest.raises(InvalidInput, match="401"):
            model.complete(HELLO, 8)


def test_null_content_is_an_empty_reply(server, endpoint):
    server.script = [(200, {}, {"choices": [{"message": {"content": None}, "finish_reason": "length"}]})]
    assert endpoint.complete(HELLO, 8) == module.Reply("", truncated=True)


def completion(message, finish="stop", **usage):
    return 200, {}, {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def hosted(body):
    """Refuses one parameter at a time, in OpenAI's words, and hides its reasoning."""
    if "max_tokens" in body:
        words = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        return 400, {}, {"error": {"message": words, "param": "max_tokens"}}
    if "temperature" in body:
        return 400, {}, {"error": {"message": "'temperature' does not support 0 with this model."}}
    return completion({"content": "42" if body["max_completion_tokens"] > 100 else ""})


def thinking(cut, whole):
    return lambda body: completion(whole) if body["max_tokens"] > 100 else completion(cut, "length")


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "7?"}]}
REASONERS = [
    hosted,
    thinking({"content": "<think>Is it 7"}, {"content": "<think>Is it 7? No.</think>\n\n42"}),
    thinking({"content": None, "reasoning_content": "7?"}, {"content": "42", "reasoning_content": "7?"}),
    thinking({"content": "", "reasoning": "7?"}, {"content": "42", "reasoning": "7?"}),
    thinking({"content": [THOUGHT]}, {"content": [THOUGHT, {"type": "text", "text": "42"}]}),
]


@pytest.mark.parametrize("model", REASONERS)
def test_a_reasoning_model_gives_its_answer_alone_and_is_learnt_once(server, endpoint, model):
    server.model = model
    assert endpoint.complete(HELLO, 8) == module.Reply("42")
    server.bodies.clear()
    assert endpoint.complete(HELLO, 8).text == "42"
    assert len(server.bodies) == 1


def test_reasoning_that_the_template_opened_is_never_the_answer(server):
    url = f"http://127.0.0.1:{server.server_port}"
    server.script = [
        completion({"content": "Is it 7? No.</think>42"}),
        completion({"content": "Is"}, "length"),
    ]
    with Endpoint(
        load_settings(endpoint_url=url, endpoint_model="m", endpoint_reasoning_tokens=500)
    ) as model:
        assert [model.complete(HELLO, 8).text for _ in range(2)] == ["42", ""]
    assert server.bodies[0]["max_tokens"] == 508


def test_another_model_is_greedy_and_gets_nothing_of_an_openai_account(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "elsewhere")
    url = f"http://127.0.0.1:{server.server_port}/v1?api-version=1"
    with Endpoint(load_settings(endpoint_url=url, endpoint_model="m")) as model:
        model.complete(HELLO, 8)
    assert server.seen == [("/v1/chat/completions?api-version=1", None)]
    assert "elsewhere" not in str(server.headers)
    assert (server.bodies[0]["max_tokens"], server.bodies[0]["temperature"]) == (8, 0)


@pytest.mark.parametrize("url", [None, "models", "http://"])
def test_a_missing_or_malformed_url_is_refused(url):
    with pytest.raises(InvalidInput, match="endpoint_url"):
        Endpoint(load_settings(endpoint_url=url, endpoint_model="m"))
