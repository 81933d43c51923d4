"""Crashes, keys on Triton's port, and shutting down."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import InferenceServerException

from rexha_backend.cli import main
from rexha_backend.plugins.keys import create_key
from rexha_backend.server.run import Server
from rexha_backend.triton.process import library_path, triton_secret
from rexha_client import Client, TritonKey
from tests.calls import eventually, metric, strings


def family(server):
    return psutil.Process(server.pid).children(recursive=True)


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            alive += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return alive


@pytest.mark.parametrize("victim", ["bin/tritonserver --backend", "generator/1/model.py"])
def test_a_killed_child_is_replaced_and_no_call_fails(client, server, shop, victim):
    before = metric(server, "rexha_restarts_total", child="triton")
    [process] = [child for child in family(server) if victim in " ".join(child.cmdline())]
    with ThreadPoolExecutor(1) as pool:
        pairs = [(f"{victim} {number}", shop.items[0]) for number in range(150)]
        responses = client.bulk(pairs)
        first = next(responses)
        process.kill()
        page = pool.submit(client.explain, victim, shop.items[:3])
        assert all(response.HasField("explanation") for response in (first, *responses))
        assert len(page.result().explanations) == 3
    assert metric(server, "rexha_restarts_total", child="triton") == before + 1
    eventually(lambda: httpx.get(f"{server.http_address}/readyz").status_code == 200)


def test_shared_memory_is_private_and_is_no_file(client, server, shop):
    assert client.explain(shop.users[0], shop.items[:1]).explanations
    [triton] = [child for child in family(server) if child.name() == "tritonserver"]
    pools = [fd for fd in Path(f"/proc/{triton.pid}/fd").iterdir() if "/dev/shm/" in os.path.realpath(fd)]
    assert [(fd.stat().st_mode & 0o777, fd.stat().st_nlink) for fd in pools] == [(0o600, 0)] * 4


def test_an_images_own_libraries_come_before_the_systems():
    assert library_path("/usr/local/cuda/compat/lib").startswith("/usr/local/cuda/compat/lib:")


def test_the_first_key_closes_tritons_port_and_kill_9_leaves_nothing_behind(new_shop):
    shop = new_shop()
    inputs = strings(user_id="", item_id=shop.items[0])

    def refusal(plugin=None):
        with InferenceServerClient(server.triton_address) as triton:
            if plugin:
                triton.register_plugin(plugin)
            try:
                triton.infer("rexha", inputs)
            except InferenceServerException as error:
                return error.message()
        return ""

    with shop.launch() as server:
        assert not refusal()
        create_key(shop.workspace.store, "shop", "read")
        eventually(lambda: "restricted" in refusal())
        eventually(lambda: not refusal(TritonKey(triton_secret(shop.workspace.store))))
        assert "restricted" in refusal(TritonKey("a guess"))

        children = family(server)
        flags = [flag for child in children for flag in child.cmdline() if "--backend-directory" in flag]
        scratch = Path(flags[0].partition("=")[2])
        assert len(children) >= 4 and scratch.exists()
        os.kill(server.pid, signal.SIGKILL)
        eventually(lambda: not running(children))
        assert not scratch.exists() and not list(Path("/dev/shm").glob(f"{scratch.name}*"))


def test_with_keys_triton_has_no_port_unless_one_is_asked_for(new_shop):
    shop = new_shop()

    def listening():
        with suppress(psutil.NoSuchProcess):
            servers = [child for child in family(server) if child.name() == "tritonserver"]
            return [c.laddr for one in servers for c in one.net_connections("all") if c.laddr]
        return []

    with shop.launch(triton_port=None) as server:
        [keyless] = (child for child in family(server) if child.name() == "tritonserver")
        key = create_key(shop.workspace.store, "shop", "read")
        eventually(lambda: not running([keyless]))  # it has a socket too, until it is replaced
        socket = Path(eventually(lambda: [place for place in listening() if isinstance(place, str)])[0])
        assert set(listening()) == {str(socket)} and socket.parent.stat().st_mode & 0o777 == 0o700
        with Client(server.address, key=key, timeout=120) as client:
            [explanation] = client.explain("", shop.items[:1]).explanations
        assert explanation.text and not explanation.provisional
    assert not socket.parent.exists()


def test_sigterm_drains(new_shop):
    shop = new_shop()
    with shop.launch() as server, Client(server.address, retries=False) as client:
        children = family(server)
        responses = client.bulk([(f"visitor {number}", shop.items[0]) for number in range(120)])
        first = next(responses)
        os.kill(server.pid, signal.SIGTERM)
        assert sum(response.HasField("explanation") for response in (first, *responses)) == 120
        assert psutil.Process(server.pid).wait(120) == 0
        assert not running(children)


def test_serve_refuses_before_it_listens(shop, workspace, capsys, monkeypatch):
    monkeypatch.setattr("rexha_backend.processes.logs.log_as_json", lambda _: None)
    monkeypatch.setenv("REXHA_WORKSPACE", str(workspace.path))
    assert main(["serve"]) == 2
    assert "rexha build" in capsys.readouterr().err
    monkeypatch.setenv("REXHA_WORKSPACE", str(shop.workspace.path))
    assert main(["serve", "--host", "0.0.0.0"]) == 2
    assert "needs an API key" in capsys.readouterr().err
    monkeypatch.setenv("REXHA_TLS_KEY", "key.pem")
    assert main(["serve"]) == 2
    assert "both" in capsys.readouterr().err


@pytest.mark.parametrize("inherited", [signal.SIG_IGN, signal.SIG_DFL])
def test_a_hang_up_is_handled_unless_nohup_ignores_it(workspace, monkeypatch, inherited):
    def stop_before_loading(_):
        raise LookupError(signal.getsignal(signal.SIGHUP))

    monkeypatch.setattr(Server, "_open_stages", stop_before_loading)
    before = signal.signal(signal.SIGHUP, inherited)
    try:
        with pytest.raises(LookupError) as stopped:
            asyncio.run(Server(workspace).run(print))
    finally:
        signal.signal(signal.SIGHUP, before)
    (handler,) = stopped.value.args
    assert handler == signal.SIG_IGN if inherited == signal.SIG_IGN else callable(handler)
