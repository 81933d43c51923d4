"""Summaries from llama.cpp's real server. `.ci/run` installs it."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest

from rexha_backend.building import build
from rexha_backend.errors import InvalidInput
from rexha_backend.hub import cached_export, model_folder
from rexha_backend.llm.endpoint import Endpoint
from rexha_backend.settings import Settings, load_settings
from rexha_backend.store.schema import nodes, profiles
from rexha_backend.workspace import Workspace
from tests.building.shop import dump, fill, long_review, write_review
from tests.llm.tiny import SMOLLM

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH")
TO_GGUF = Path(__file__).parents[2] / "benchmarks/peers/to_gguf.py"


@pytest.fixture(scope="module")
def url() -> Iterator[str]:
    convert = [sys.executable, TO_GGUF, model_folder(SMOLLM)]
    folder = cached_export(
        load_settings(), SMOLLM, "gguf-q8", lambda out: subprocess.check_call([*convert, out / "q8.gguf"])
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["llama-server", "--model", folder / "q8.gguf", "--api-key", "s3cret"]
    command += (
        f"--host 127.0.0.1 --port {port} --parallel 2 --ctx-size 1024 --threads 1 --log-disable".split()
    )
    with subprocess.Popen(command) as server:
        try:
            with httpx.Client(transport=httpx.HTTPTransport(retries=8), timeout=60) as client:
                while client.get(f"http://127.0.0.1:{port}/health").is_server_error:
                    time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def settings_for(url: str, **changes) -> Settings:
    endpoint = {"endpoint_url": url, "endpoint_model": "smollm", "endpoint_key": "s3cret"}
    return load_settings(summariser="endpoint", summariser_context=512, **endpoint | changes)


def test_truncation_a_wrong_key_and_an_overlong_prompt_are_recognised(url):
    with Endpoint(settings_for(url)) as endpoint:
        reply = endpoint.complete([("user", "Tell a long story.")], 4)
        assert (reply.truncated, reply.completion_tokens) == (True, 4)
        with pytest.raises(InvalidInput, match="context"):
            endpoint.complete([("user", "word " * 600)], 4)
    with (
        Endpoint(settings_for(url, endpoint_key="wrong")) as endpoint,
        pytest.raises(InvalidInput, match="401"),
    ):
        endpoint.complete([("user", "Hello")], 4)


def test_a_build_accounts_for_every_review_and_pays_once(url, tmp_path):
    workspace = Workspace(settings_for(url, workspace=tmp_path, prompt="paper"))
    fill(workspace, shoppers=0)
    for key, text in enumerate([*map(long_review, range(5)), long_review(0), ""], start=1):
        write_review(workspace, key, None, 1, text)
    estimate, report = build(workspace, dry_run=True).summariser, build(workspace)
    assert (report.leaves, report.duplicate_reviews, report.reviews_without_summary) == (5, 1, 1)
    assert report.summariser.calls > report.summariser.fallbacks
    assert 0.5 < report.summariser.tokens / estimate.tokens < 2
    assert dump(workspace, nodes)[-1][-1] == [1, 2, 3, 4, 5, 6]
    assert dump(workspace, profiles, "tally")[0][-1]

    write_review(workspace, 8, None, 1, long_review(1))  # a duplicate
    again = build(workspace)
    assert (again.items, again.summariser.calls) == (1, 0)
