"""Without keys, the test's own server answers its own user alone, on every port."""

import os
import socket
from contextlib import contextmanager

import httpx
import pytest
from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import InferenceServerException

from rexha_backend.plugins.keys import create_key
from rexha_backend.processes.peers import NOWHERE, Ends, can_tell_users, is_stranger
from rexha_backend.triton.process import triton_secret
from rexha_client import Client, TritonKey
from tests.calls import eventually, fails_with, strings

NOBODY = 65534

pytestmark = pytest.mark.skipif(os.geteuid() or not can_tell_users(), reason="Needs root and sock_diag.")


@contextmanager
def as_nobody():
    """A socket belongs to the user who makes it."""
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_a_connection_is_told_by_its_user(host):
    try:
        server = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError:
        pytest.skip("This machine has no IPv6.")
    place = server.getsockname()[:2]
    with as_nobody():
        theirs = socket.create_connection(place)
    with server, theirs, socket.create_connection(place) as own:
        own_ends = Ends(own.getsockname()[:2], place)
        assert is_stranger(Ends(theirs.getsockname()[:2], place)) and not is_stranger(own_ends)
    assert is_stranger(own_ends)


def test_off_linux_nobody_is_refused(monkeypatch):
    monkeypatch.delattr(socket, "AF_NETLINK")
    monkeypatch.setattr("rexha_backend.processes.peers.can_tell_users", can_tell_users.__wrapped__)
    assert not is_stranger(Ends(NOWHERE, NOWHERE))


def test_another_user_needs_a_key(new_shop, capfd):
    shop = new_shop()
    user, inputs = {"user_id": shop.users[0]}, strings(user_id=shop.users[0], item_id=shop.items[0])

    def over_grpc(key=None):
        with Client(server.address, key=key, timeout=120) as client:
            return client.profile(**user).reviews

    def over_http(**headers):
        return httpx.post(f"{server.http_address}/v1/get-profile", json=user, headers=headers, verify=False)

    def triton_answers():
        with InferenceServerClient(server.triton_address) as triton:
            triton.register_plugin(secret)
            try:
                return bool(triton.infer("rexha", inputs))
            except InferenceServerException:
                return False

    secret = TritonKey(triton_secret(shop.workspace.store))
    with shop.launch() as server, httpx.Client(base_url=server.http_address) as kept:
        assert over_grpc() and over_http().status_code == 200 and triton_answers()
        _, own_port = kept.get("/healthz").extensions["network_stream"].get_extra_info("client_addr")
        with as_nobody():
            with fails_with("PERMISSION_DENIED", "rexha keys"):
                over_grpc()
            assert over_http().status_code == 403
            assert over_http(**{"x-forwarded-for": f"127.0.0.1:{own_port}"}).status_code == 403
            assert not triton_answers()
            with httpx.Client(base_url=server.http_address, verify=False) as probe:
                codes = [probe.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")]
            assert codes == [200, 200, 403]
        assert capfd.readouterr().err.count("Triton's port refused another user") == 1
        key = create_key(shop.workspace.store, "storefront", "read")
        with as_nobody():
            assert over_grpc(key) and over_http(authorization=f"Bearer {key}").status_code == 200
            eventually(triton_answers)
