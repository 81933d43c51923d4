"""One server without Triton, with mutual TLS, keys and every built-in plugin."""

import ssl
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import httpx
import pytest
import trustme
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from sqlalchemy import select

from rexha.v1 import explainer_pb2 as pb
from rexha_backend.plugins.keys import create_key, revoke_key
from rexha_backend.store.schema import audit_log
from rexha_client import Client, Tls
from tests.calls import eventually, fails_with

CALLS_PER_MINUTE = 20


@pytest.fixture(scope="module")
def collector():
    spans = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = ExportTraceServiceRequest.FromString(
                self.rfile.read(int(self.headers["content-length"]))
            )
            spans.extend(
                span for r in request.resource_spans for scope in r.scope_spans for span in scope.spans
            )
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as mock, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        patch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{mock.server_port}")
        patch.setenv("OTEL_BSP_SCHEDULE_DELAY", "100")
        yield spans
        mock.shutdown()


@pytest.fixture(scope="module")
def guarded(new_shop, tmp_path_factory, collector):
    shop, folder, authority = new_shop(), tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for name, host in (("server", "127.0.0.1"), ("client", "client.test")):
        authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(folder / f"{name}.pem")
    tls = Tls(folder / "ca.pem", folder / "client.pem", folder / "client.pem")
    settings = {
        "triton": False,
        "plugins": ("rate_limit", "audit", "tracing"),
        "calls_per_minute": CALLS_PER_MINUTE,
        "tls_certificate": folder / "server.pem",
        "tls_key": folder / "server.pem",
        "tls_client_ca": folder / "ca.pem",
    }
    with shop.launch(**settings) as server:

        def connect(name, scope="read", tls=tls):
            key = create_key(shop.workspace.store, name, scope)
            return Client(server.address, key=key, tls=tls, retries=False, timeout=120)

        yield SimpleNamespace(server=server, shop=shop, tls=tls, connect=connect, slate=shop.items[:2])


def test_noise_is_replaced_by_cited_text_and_every_showing_is_audited(guarded):
    assert guarded.server.triton_address is None
    with guarded.connect("audited") as client:
        shown = [e for _ in range(2) for e in client.explain("ann@example.com", guarded.slate).explanations]
    assert all(one.source == "extractive" and one.evidence and not one.provisional for one in shown)
    with guarded.shop.workspace.store.read() as conn:
        rows = conn.execute(select(audit_log).filter_by(caller="audited").order_by(audit_log.c.key)).all()
    assert [(row.item_id, row.text) for row in rows] == [(one.item_id, one.text) for one in shown]
    assert rows[0].user_id.startswith("email-")


def test_keys_scopes_and_revocation(guarded):
    with guarded.connect("reader") as reader, guarded.connect("boss", "admin") as boss:
        assert boss.explain("", guarded.slate).explanations
        boss.stub.UpdateBlockList(pb.UpdateBlockListRequest(), metadata=boss.metadata)
        with fails_with("PERMISSION_DENIED", "admin"):
            reader.stub.UpdateBlockList(pb.UpdateBlockListRequest(), metadata=reader.metadata)
        revoke_key(guarded.shop.workspace.store, "reader")
        with fails_with("UNAUTHENTICATED"):
            reader.explain("", guarded.slate)
        with fails_with("UNAUTHENTICATED"):
            list(reader.bulk([("", guarded.slate[0])]))
        with fails_with("UNAUTHENTICATED"):
            boss.stub.Explain(pb.ExplainRequest(item_ids=guarded.slate))


def test_the_rate_limit_counts_each_key(guarded):
    with guarded.connect("eager") as eager, guarded.connect("calm") as calm:
        with fails_with("RESOURCE_EXHAUSTED", "a minute"):
            for _ in range(3 * CALLS_PER_MINUTE):
                eager.profile(item_id=guarded.slate[0])
        assert calm.profile(item_id=guarded.slate[0]).reviews


@pytest.mark.parametrize("name", ["plaintext", "no-certificate"])
def test_grpc_needs_a_client_certificate(guarded, name):
    tls = None if name == "plaintext" else replace(guarded.tls, key=None, certificate=None)
    with guarded.connect(name, tls=tls) as client, fails_with("UNAVAILABLE"):
        client.explain("", guarded.slate)


def test_https_needs_the_certificate_and_the_key(guarded):
    def context(mutual):
        made = ssl.create_default_context(cafile=guarded.tls.ca)
        if mutual:
            made.load_cert_chain(guarded.tls.certificate)
        return made

    url, body = guarded.server.http_address, {"item_ids": guarded.slate}
    headers = {"authorization": f"Bearer {create_key(guarded.shop.workspace.store, 'web', 'read')}"}
    with pytest.raises(httpx.TransportError):
        httpx.get(f"{url}/readyz", verify=context(mutual=False))
    with httpx.Client(base_url=url, verify=context(mutual=True), timeout=120) as http:
        for path in ("/v1/explain", "/v1/stream-explain"):
            assert http.post(path, json=body).status_code == 401
            assert http.post(path, json=body, headers=headers).status_code == 200
        assert [http.get("/metrics", headers=given).status_code for given in ({}, headers)] == [401, 200]


def test_spans_join_the_callers_trace(guarded, collector):
    trace = "ab" * 16
    with guarded.connect("traced") as client:
        metadata = (*client.metadata, ("traceparent", f"00-{trace}-{'cd' * 8}-01"))
        client.stub.Explain(pb.ExplainRequest(user_id="traced", item_ids=guarded.slate), metadata=metadata)
    names = {"Explain", "cache", "context", "generator", "verify"}
    eventually(lambda: {span.name for span in collector if span.trace_id.hex() == trace} == names)


def test_an_edit_needs_the_admin_scope_and_is_logged_with_its_key(guarded):
    approval, store = pb.Change(action="approve_item", item_id=guarded.slate[0]), guarded.shop.workspace.store
    address = guarded.server.address
    with Client(address, key=create_key(store, "feed", "write"), tls=guarded.tls) as client:
        for call in (
            client.list_items,
            client.list_edits,
            client.export_sheet,
            lambda: client.edit(approval),
        ):
            with fails_with("PERMISSION_DENIED"):
                call()
    with Client(address, key=create_key(store, "eve", "admin"), tls=guarded.tls) as client:
        [undone] = client.undo(client.edit(approval).edits[0].id).edits
    assert (undone.caller, undone.undone_by) == ("eve", "eve")
