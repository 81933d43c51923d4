"""The typed API and its clients, against the shared server."""

import asyncio
import base64
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import grpc
import httpx
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from rexha.v1 import explainer_pb2 as pb
from rexha.v1 import explainer_pb2_grpc
from rexha_backend.api.explanations import MAX_SLATE
from rexha_backend.api.service import MAX_MESSAGE_BYTES
from rexha_backend.types import MAX_ID_LENGTH
from rexha_backend.versions import activate, active_version, new_version
from rexha_client import AsyncClient, Change, Client, Options
from tests.calls import eventually, fails_with, metric, wait_for_job
from tests.llm.tiny import write_llama


def test_a_slate_keeps_its_order_and_a_bad_item_fails_alone(client, shop):
    good = shop.items[:3]
    response = client.explain(
        shop.users[0], [good[0], "missing", good[1], "x" * (MAX_ID_LENGTH + 1), good[2]]
    )
    assert [explanation.item_id for explanation in response.explanations] == good
    assert [error.status for error in response.errors] == ["NOT_FOUND", "INVALID_ARGUMENT"]
    with fails_with("NOT_FOUND", "no item 'missing'"):
        client.explain(shop.users[0], ["missing"])


def test_limits(client, shop):
    assert len(client.explain("u" * MAX_ID_LENGTH, shop.items[:1] * MAX_SLATE).explanations) == MAX_SLATE
    with fails_with("INVALID_ARGUMENT", f"at most {MAX_SLATE}"):
        client.explain("u", shop.items[:1] * (MAX_SLATE + 1))
    with fails_with("INVALID_ARGUMENT", f"at most {MAX_ID_LENGTH}"):
        client.explain("u" * (MAX_ID_LENGTH + 1), shop.items[:1])
    with fails_with("INVALID_ARGUMENT", "item_ids"):
        client.explain("u", [])
    with fails_with("INVALID_ARGUMENT", "max_length"):
        client.explain("u", shop.items[:1], Options(max_length=0))
    with fails_with("RESOURCE_EXHAUSTED", str(MAX_MESSAGE_BYTES)):
        client.explain("u", ["x" * MAX_MESSAGE_BYTES])


def test_the_cache_answers_repeats_and_keeps_options_apart(client, server, shop):
    def contexts():
        return metric(server, "rexha_stage_seconds_count", stage="context")

    before = contexts()
    first = client.explain(shop.users[1], shop.items[:5])
    assert client.explain(shop.users[1], shop.items[:5]) == first
    assert contexts() == before + 5
    client.explain(shop.users[1], shop.items[:5], Options(personalise=False))
    assert contexts() == before + 10


def test_streams_cover_the_slate_and_bulk_keeps_its_order(client, shop):
    slate = [*shop.items[:4], "missing"]
    streamed = sorted(client.stream(shop.users[2], slate), key=lambda response: response.index)
    assert [response.WhichOneof("outcome") for response in streamed] == ["explanation"] * 4 + ["error"]
    pairs = [(shop.users[2], item) for item in (*slate, "")] * 30  # more than one window
    bulk = list(client.bulk(pairs))
    assert [response.index for response in bulk] == list(range(len(pairs)))
    assert [(r.explanation.item_id or r.error.item_id) for r in bulk] == [item for _, item in pairs]
    assert [response.explanation for response in bulk[:4]] == [r.explanation for r in streamed[:4]]
    assert [r.error.status for r in client.bulk(pairs[:2], Options(method="other"))] == [
        "INVALID_ARGUMENT"
    ] * 2


def test_the_asyncio_client_agrees_with_the_blocking_one(client, server, shop):
    user, slate = shop.users[0], shop.items[:2]

    async def ask():
        async with AsyncClient(server.address) as other:
            return (
                list((await other.explain(user, slate)).explanations),
                [response.explanation async for response in other.stream(user, slate)],
                [response.explanation async for response in other.bulk((user, item) for item in slate)],
                await other.recommend(user, 2),
                await other.profile(user_id=user),
            )

    expected = list(client.explain(user, slate).explanations)
    assert asyncio.run(ask()) == (*[expected] * 3, client.recommend(user, 2), client.profile(user_id=user))


def test_profiles(client, shop):
    profile = client.profile(item_id=shop.items[0])
    assert profile.title and profile.text and profile.reviews
    assert profile.highlights and not profile.provisional
    assert len({each.id for each in profile.highlights}) == len(profile.aspects) == len(profile.highlights)
    for each in profile.highlights:
        assert each.label and each.text and each.polarity in ("praise", "complaint")
        assert 0 < len(each.evidence) <= each.reviewers <= profile.reviews
        for cited in each.evidence:
            assert 0 <= cited.start < cited.end <= len(cited.quote) and 1 <= cited.rating <= 5 and cited.time
    tastes = client.profile(user_id=shop.users[0]).highlights
    assert {cited.kind for each in tastes for cited in each.evidence} == {"history"}
    with fails_with("NOT_FOUND"):
        client.profile(user_id="nobody")
    with fails_with("INVALID_ARGUMENT", "either"):
        client.profile()


def test_without_generate_the_composed_text_is_final_and_the_model_is_spared(client, server, shop):
    before = metric(server, "rexha_stage_seconds_count", stage="generator")
    answers = client.explain("no-model", shop.items[:3], Options(generate=False)).explanations
    assert metric(server, "rexha_stage_seconds_count", stage="generator") == before
    assert [(one.source, one.provisional) for one in answers] == [("extractive", False)] * 3
    assert all(0 < len(one.label) <= 40 for one in answers)


def test_a_block_acts_on_cached_texts_and_on_recommendations(client, shop):
    user = shop.users[3]
    best = client.recommend(user, 3).explanations[0].item_id
    entries = pb.BlockList(item_ids=[best])
    assert client.stub.UpdateBlockList(pb.UpdateBlockListRequest(add=entries)).blocked == entries
    try:
        with fails_with("PERMISSION_DENIED", "block list"):
            client.explain(user, [best])
        others = client.recommend(user, 3)
        assert len(others.explanations) == 3 and not others.errors
    finally:
        client.stub.UpdateBlockList(pb.UpdateBlockListRequest(remove=entries))
    assert client.explain(user, [best]).explanations


def test_health_and_reflection(server):
    with grpc.insecure_channel(server.address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        assert check(health_pb2.HealthCheckRequest(service="rexha.v1.Explainer")).status == 1  # SERVING
        pool = DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        method = pool.FindServiceByName("rexha.v1.Explainer").FindMethodByName("Explain")
        assert "item_ids" in method.input_type.fields_by_name


def test_a_switch_and_a_rollback_under_load_fail_no_call(client, shop, tmp_path):
    old = active_version(shop.workspace)
    with new_version(shop.workspace, old, llm=str(write_llama(tmp_path))) as staging:
        pass
    seen, stop = [], False

    def load(thread):
        while not stop:
            response = client.explain(f"visitor-{thread}-{len(seen)}", shop.items[:3])
            assert not response.errors
            seen.append(response.explanations[-1].model_version)

    with ThreadPoolExecutor(3) as pool:
        callers = [pool.submit(load, thread) for thread in range(3)]
        try:
            for version in (old.id, staging.name, old.id):
                activate(shop.workspace, version)
                eventually(lambda v=version: seen[-3:] == [v] * 3 or any(c.done() for c in callers))
        finally:
            stop = True
    assert [caller.result() for caller in callers] == [None] * 3
    assert set(seen) == {old.id, staging.name}


@pytest.mark.parametrize("retries", [True, False])
def test_clients_retry_an_unavailable_server(retries):

    class Flaky(explainer_pb2_grpc.ExplainerServicer):
        calls = 0

        async def Explain(self, request, context):
            self.calls += 1
            if self.calls == 1:
                await context.abort(grpc.StatusCode.UNAVAILABLE, "restarting")
            return pb.ExplainResponse()

    async def calls_made():
        flaky, mock = Flaky(), grpc.aio.server()
        explainer_pb2_grpc.add_ExplainerServicer_to_server(flaky, mock)
        port = mock.add_insecure_port("127.0.0.1:0")
        await mock.start()
        with Client(f"127.0.0.1:{port}", retries=retries) as caller, suppress(grpc.RpcError):
            await asyncio.to_thread(caller.explain, "u", ["i"])
        await mock.stop(None)
        return flaky.calls

    assert asyncio.run(calls_made()) == 1 + retries


def test_a_write_is_served_and_an_erasure_is_not(client, shop):
    def quoted():
        [explanation] = client.explain("", ["new-kettle"], Options(max_length=1000)).explanations
        highlights = client.profile(item_id="new-kettle").highlights
        return any(each.evidence[0].id == "new" for each in highlights), explanation.source != "none"

    review = pb.Review(
        id="new", user_id="newcomer", item_id="new-kettle", text="The spout is precise.", rating=5
    )
    written = client.stub.Write(pb.WriteRequest(reviews=[review, pb.Review(text="About no item.")]))
    assert (written.review_ids, written.skipped) == (["new"], 1)
    eventually(lambda: client.stub.GetJob(pb.GetJobRequest(job=written.job)).state == "done")
    assert quoted() == (True, True)
    assert client.stub.Rebuild(pb.RebuildRequest(item_ids=["new-kettle"])).job > written.job

    receipt = client.stub.Erase(pb.EraseRequest(review_id="new"))
    assert receipt.removed["reviews"] == 1
    assert quoted() == (False, False)
    wait_for_job(client, receipt.job)  # the purge refills the index, which later tests need
    eventually(lambda: client.stub.GetReceipt(pb.GetReceiptRequest(id=receipt.id)).complete)
    client.stub.Delete(pb.DeleteRequest(item_ids=["new-kettle"]))
    with fails_with("NOT_FOUND"):
        quoted()


def test_an_edit_changes_the_next_answer_and_its_undo_changes_it_back(client, shop):
    def answer():
        return client.explain("", shop.items[:1], Options(generate=False)).explanations[0]

    before = answer()
    lead = {"item_id": before.item_id, "highlight_id": before.reasons[0].highlight_id}
    made = client.edit(Change(action="reword", text="it hums a tune", **lead))
    assert "hums a tune" in answer().text and made.warnings
    assert "It hums a tune." in [each.text for each in client.item(before.item_id).highlights]
    assert client.list_edits(before.item_id, count=1).edits == made.edits
    assert client.undo(made.edits[0].id).edits[0].state == "undone"
    assert answer() == before and before.disclosure and client.profile(item_id=before.item_id).disclosure
    with fails_with("FAILED_PRECONDITION", "changed since"):
        client.edit(Change(action="approve", seen="stale", **lead))
    with fails_with("INVALID_ARGUMENT", "needs highlight_id"):
        client.edit(Change(action="hide", item_id=before.item_id))


def test_a_sheet_goes_out_and_back_on_each_interface(server, client, capsys):
    async def export():
        async with AsyncClient(server.address, timeout=120) as waiting:
            return await waiting.export_sheet(sort="title")

    sheet = asyncio.run(export())
    assert sheet == client.export_sheet(sort="title")
    changed = sheet.replace(b'"no","no","no"', b'"no","no","yes"', 1)
    assert [edit.action for edit in client.import_sheet(changed, dry_run=True).edits] == ["hide"]

    def post(content, name):
        body = {"content": base64.b64encode(content).decode(), "name": name, "dry_run": True}
        return httpx.post(f"{server.http_address}/v1/import-sheet", json=body, timeout=120).json()

    assert [edit["action"] for edit in post(changed, "a.csv")["edits"]] == ["hide"]
    assert post(b"not a workbook", "a.xlsx")["error"]["message"].startswith("Cannot read a.xlsx")
    page = (Path(__file__).parents[2] / "docs/editing.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example.replace("127.0.0.1:50051", server.address), {})
    assert len(capsys.readouterr().out.splitlines()) == 2
