import csv
import json
import subprocess
import sys

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from rexha.v1 import explainer_pb2 as pb
from rexha_backend.answering.options import Options
from rexha_backend.batch import run as batch
from rexha_backend.batch.journal import open_journal
from rexha_backend.batch.outputs import writer_for
from rexha_backend.batch.run import run_batch
from rexha_backend.batch.sources import ServerFreshness, from_server
from rexha_backend.cli import main
from rexha_backend.errors import InvalidInput, NotFound, Unavailable
from rexha_backend.explain.explainer import Explainer
from rexha_backend.explain.freshness import Freshness
from rexha_backend.privacy.erasure import erase
from rexha_backend.processes.children import environment_for
from rexha_backend.store.schema import items, reviews
from rexha_backend.types import Claim, Evidence, Explanation
from rexha_backend.writes import delete
from tests.calls import eventually, metric, wait_for_job


def echo(queries):
    for query in queries:
        if query.item_id == "missing":
            yield NotFound("No such item.")
        else:
            yield Explanation(
                explanation_id="e",
                user_id=query.user_id,
                item_id=query.item_id,
                text=f"{query.item_id} suits you.",
                label="It suits",
                source="extractive",
                claims=(Claim(about="item", text="It suits.", evidence=(0,)),),
                evidence=(
                    Evidence(kind="review", id="r", item_id="i", quote="caf\u00e9\n", rating=4, end=4),
                ),
                model_version="v",
            )


def failing_after(count):
    def explain(queries):
        for number, outcome in enumerate(echo(queries)):
            yield Unavailable("Down.") if number == count else outcome

    return explain


def write_pairs(path, pairs):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("user_id", "item_id"), *pairs])
    return path


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def pairs(tmp_path):
    return write_pairs(tmp_path / "pairs.csv", [("007", "z"), ("u", ""), ("", "=1+1"), ("u", "missing")])


def test_rows_keep_the_files_order_and_fail_alone(pairs, tmp_path):
    report = run_batch(pairs, tmp_path / "out.jsonl", Options(), echo)
    assert (report.rows, report.errors, report.sources) == (4, 2, {"extractive": 2})
    rows = lines(report.output)
    assert [(row["row"], row["user_id"]) for row in rows] == [(1, "007"), (2, "u"), (3, ""), (4, "u")]
    assert [(row["error"] or "").partition(":")[0] for row in rows] == [
        "",
        "INVALID_ARGUMENT",
        "",
        "NOT_FOUND",
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "pairs.csv"]


def test_parquet_holds_the_same_and_csv_runs_no_formula(pairs, tmp_path):
    for name in ("out.jsonl", "out.parquet", "out.csv"):
        run_batch(pairs, tmp_path / name, Options(), echo)
    expected = lines(tmp_path / "out.jsonl")[0]
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[0] == expected
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[2]["item_id"], rows[2]["text"]) == ("'=1+1", "'=1+1 suits you.")
    assert json.loads(rows[0]["evidence"]) == expected["evidence"]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from("uv"), st.sampled_from(["a", "b", "missing", ""])), min_size=1, max_size=14
    ),
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 400)), max_size=4),
)
def test_any_stops_and_torn_tails_lose_and_double_nothing(tmp_path_factory, monkeypatch, rows, stops):
    monkeypatch.setattr(batch, "WINDOW", 4)
    folder = tmp_path_factory.mktemp("batch")
    pairs, journal = write_pairs(folder / "pairs.csv", rows), folder / "out.jsonl.partial"
    for count, torn in stops:
        try:
            run_batch(pairs, folder / "out.jsonl", Options(), failing_after(count))
        except Unavailable:
            written = journal.read_bytes()
            journal.write_bytes(written[: max(len(written) - torn, 0)])
    run_batch(pairs, folder / "out.jsonl", Options(), echo)
    run_batch(pairs, folder / "whole.jsonl", Options(), echo)
    assert lines(folder / "out.jsonl") == lines(folder / "whole.jsonl")
    assert [row["item_id"] for row in lines(folder / "out.jsonl")] == [item for _, item in rows]


def test_refusals_lose_nothing(pairs, tmp_path):
    original = pairs.read_bytes()
    with pytest.raises(Unavailable, match="resume"):
        run_batch(pairs, tmp_path / "out.csv", Options(), failing_after(1))
    (tmp_path / "other.csv").write_text("left,right\n1,2\n")
    for source, output, options, words in (
        (pairs, "out.csv", Options(max_length=99), "other pairs or options"),
        (pairs, "pairs.csv", Options(), "overwrite"),
        (pairs, "out.txt", Options(), "ends in"),
        (tmp_path / "other.csv", "new.csv", Options(), "user_id and item_id"),
    ):
        with pytest.raises(InvalidInput, match=words):
            run_batch(source, tmp_path / output, options, echo)
    assert pairs.read_bytes() == original
    assert run_batch(pairs, tmp_path / "out.csv", Options(), echo).resumed == 2


def test_kill_9_then_resume_against_a_server(server, shop, tmp_path, capsys):
    rows = [(f"batch {number}", item) for number in range(40) for item in shop.items[:4]]
    output, journal = tmp_path / "out.jsonl", tmp_path / "out.jsonl.partial"
    arguments = ["batch", str(write_pairs(tmp_path / "pairs.csv", rows)), "--output", str(output), "--json"]
    arguments += ["--server", server.address]
    with subprocess.Popen([sys.executable, "-m", "rexha_backend.cli", *arguments]) as first:
        eventually(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 3)
        first.kill()
    assert main(arguments) == 0
    assert json.loads(capsys.readouterr().out)["resumed"] >= 3
    assert [(row["user_id"], row["item_id"]) for row in lines(output)] == rows


@pytest.mark.parametrize("way", ["Delete", "UpdateBlockList", "Erase"])
def test_a_run_on_a_server_publishes_nothing_that_was_withdrawn_meanwhile(client, shop, tmp_path, way):
    item, output, seen = f"withdrawn-by-{way}", tmp_path / "out.jsonl", []
    client.stub.Write(pb.WriteRequest(facts=[pb.Fact(item_id=item, relation="colour", value="teal")]))
    request = {
        "Delete": pb.DeleteRequest(item_ids=[item]),
        "UpdateBlockList": pb.UpdateBlockListRequest(add={"item_ids": [item]}),
        "Erase": pb.EraseRequest(item_id=item),
    }[way]

    def explain(queries):
        first = not seen
        for outcome in from_server(client, queries):
            seen.append(outcome)
            yield outcome
        if first:
            done = getattr(client.stub, way)(request)
            if way == "Erase":  # its purge refills the index, which later tests need
                wait_for_job(client, done.job)

    pairs = write_pairs(tmp_path / "pairs.csv", [("", item), ("", shop.items[0])])
    run_batch(pairs, output, Options(generate=False), explain, ServerFreshness(client))
    if way == "UpdateBlockList":
        client.stub.UpdateBlockList(pb.UpdateBlockListRequest(remove=request.add))
        client.stub.Delete(pb.DeleteRequest(item_ids=[item]))
    withdrawn, other = lines(output)
    assert any("teal" in outcome.text for outcome in seen[:2])
    assert withdrawn["error"] and other["text"] and "teal" not in json.dumps(withdrawn)


def test_a_run_in_process_fills_the_servers_cache(client, server, shop, tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", environment_for(shop.workspace.settings))
    pairs = write_pairs(tmp_path / "pairs.csv", [(shop.users[5], item) for item in shop.items[:3]])
    assert main(["batch", str(pairs), "--output", str(tmp_path / "out.jsonl"), "--fill-cache"]) == 0
    misses = metric(server, "rexha_cache_lookups_total", result="miss")
    served = client.explain(shop.users[5], shop.items[:3]).explanations
    assert metric(server, "rexha_cache_lookups_total", result="miss") == misses
    assert [one.text for one in served] == [row["text"] for row in lines(tmp_path / "out.jsonl")]


def test_a_file_without_rows_gives_an_empty_output(tmp_path):
    report = run_batch(write_pairs(tmp_path / "pairs.csv", []), tmp_path / "out.parquet", Options(), echo)
    assert report.rows == pyarrow.parquet.read_table(report.output).num_rows == 0


def test_a_named_sheet_is_read_and_resumes_only_itself(tmp_path):
    book, output = openpyxl.Workbook(), tmp_path / "out.jsonl"
    for name in "AB":
        sheet = book.create_sheet(name)
        for cells in (["user_id", "item_id"], ["u", name], ["v", name]):
            sheet.append(cells)
    book.save(tmp_path / "p.xlsx")
    output.touch()
    with pytest.raises(Unavailable):
        run_batch(tmp_path / "p.xlsx#B", output, Options(), failing_after(1))
    with pytest.raises(InvalidInput, match="other pairs"):
        run_batch(tmp_path / "p.xlsx#A", output, Options(), echo)
    assert run_batch(tmp_path / "p.xlsx#B", output, Options(), echo).resumed == 1
    assert [row["item_id"] for row in lines(output)] == ["B", "B"]


def test_ambiguous_columns_get_advice_that_a_batch_can_follow(tmp_path):
    (tmp_path / "p.csv").write_text("customer,shopper,item_id\na,b,i\n")
    with pytest.raises(InvalidInput, match=r"Keep one of each\. Its columns are: customer, shopper"):
        run_batch(tmp_path / "p.csv", tmp_path / "out.jsonl", Options(), echo)


@pytest.mark.parametrize("erasing", [True, False])
@pytest.mark.parametrize("moment", ["stopped", "running", "publishing"])
def test_rows_that_lost_a_review_are_made_again(new_shop, tmp_path, monkeypatch, moment, erasing):
    monkeypatch.setattr(batch, "WINDOW", 1)
    shop, output, asked = new_shop(), tmp_path / "out.jsonl", []
    first, second, third = shop.items[:3]
    pairs = write_pairs(tmp_path / "pairs.csv", [("", item) for item in (first, second, third)])
    with shop.workspace.store.read() as conn:
        review = conn.scalar(select(reviews.c.id).join_from(reviews, items).where(items.c.id == first))
    texts = ["Before."]

    def erase_at(now):
        if now == moment and len(texts) == 1:
            erase(shop.workspace, "review", review) if erasing else delete(shop.workspace, [review])
            texts.append("After.")

    def explain(queries):
        for outcome in echo(queries):
            asked.append(outcome.item_id)
            if asked == [first, second, third]:
                yield Unavailable("Down.")
            if outcome.item_id == third:
                erase_at("running")
            yield outcome.model_copy(update={"text": texts[-1]})

    def write(path, windows):
        writer_for(output)(path, windows)
        erase_at("publishing")

    monkeypatch.setattr(batch, "writer_for", lambda _: write)
    with Explainer(shop.workspace) as explainer:
        with pytest.raises(Unavailable):
            run_batch(pairs, output, Options(), explain, explainer.freshness)
        erase_at("stopped")
        report = run_batch(pairs, output, Options(), explain, explainer.freshness)
    assert [row["text"] for row in lines(output)][:2] == ["After.", "Before."]
    assert asked == [first, second, third, third, first]
    assert report.sources == {"extractive": 3} and "stamp" not in output.read_text()


@pytest.mark.parametrize("flags", [[], ["--workers"]])
def test_the_command_publishes_no_row_of_an_item_erased_before_it_resumed(
    new_shop, tmp_path, monkeypatch, flags
):
    shop, output = new_shop(), tmp_path / "out.jsonl"
    monkeypatch.setattr("os.environ", environment_for(shop.workspace.settings))
    pairs = write_pairs(tmp_path / "pairs.csv", [("a", shop.items[0]), ("b", shop.items[0])])

    def run(explain):
        monkeypatch.setattr("rexha_workers.batch.explain_on_workers", lambda _, queries: explain(queries))
        monkeypatch.setattr(Explainer, "explain_many", lambda _, queries: explain(queries))
        return main(["batch", str(pairs), "--output", str(output), *flags])

    assert run(failing_after(1)) == 1
    erase(shop.workspace, "item", shop.items[0])
    assert run(lambda queries: (NotFound("No such item.") for _ in queries)) == 0
    assert [row["error"] for row in lines(output)] == ["NOT_FOUND: No such item."] * 2


class Withdrawing(Freshness):
    """`done` lists the item that each withdrawal has touched."""

    def __init__(self):
        self.done = []

    def withdrawals(self):
        return len(self.done)

    def states(self, queries):
        return [str(self.done.count(query.item_id)) for query in queries]


def test_a_run_outlasts_any_number_of_withdrawals_and_repeats_no_row(tmp_path, monkeypatch):
    output, freshness, asked = tmp_path / "out.jsonl", Withdrawing(), []
    pairs, coming = write_pairs(tmp_path / "pairs.csv", [("", item) for item in "abcdef"]), list("edcba")

    def explain(queries):
        for outcome in echo(queries):
            asked.append(outcome.item_id)
            yield outcome.model_copy(update={"text": str(outcome.item_id in freshness.done)})

    def write(path, windows):
        writer_for(output)(path, windows)
        freshness.done.append(coming.pop() if coming else "another item")

    monkeypatch.setattr(batch, "writer_for", lambda _: write)
    assert run_batch(pairs, output, Options(), explain, freshness).sources == {"extractive": 6}
    assert [row["text"] for row in lines(output)] == ["True"] * 5 + ["False"]
    assert asked == [*"abcdef", *"abcde"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "pairs.csv"]


def test_a_run_that_cannot_make_a_row_again_stops_cleanly_and_resumes(pairs, tmp_path):
    output, freshness = tmp_path / "out.jsonl", Withdrawing()

    def explain(queries):
        yield from (failing_after(0) if freshness.done else echo)(queries)
        freshness.done.append("z")

    with pytest.raises(Unavailable, match=r"Down.* resume"):
        run_batch(pairs, output, Options(), explain, freshness)
    assert not [path for path in tmp_path.iterdir() if path.suffix in (".jsonl", ".writing", ".revising")]
    assert run_batch(pairs, output, Options(), echo).resumed == 4


def test_a_batchs_files_are_private_unless_the_last_output_was_shared(tmp_path):
    (pairs := tmp_path / "pairs.csv").write_text("user_id,item_id\n")
    output = tmp_path / "out.jsonl"
    for mode in (0o600, 0o640):
        with open_journal(output, pairs, "", "") as journal:
            assert (tmp_path / "out.jsonl.partial").stat().st_mode & 0o777 == 0o600
            journal.revise([])
            assert (tmp_path / "out.jsonl.partial").stat().st_mode & 0o777 == 0o600
            with journal.publishing() as staging:
                writer_for(output)(staging, [])
        assert output.stat().st_mode & 0o777 == mode
        output.chmod(0o640)
