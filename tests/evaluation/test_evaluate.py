"""`rexha evaluate` on a small shop, with tiny models for BERTScore and generation."""

import json
from functools import partial
from html.parser import HTMLParser

import pytest
from sqlalchemy import select

from rexha_backend.building import build
from rexha_backend.cli import main
from rexha_backend.errors import NotReady
from rexha_backend.evaluation import run
from rexha_backend.evaluation.bertscore import BertScore
from rexha_backend.evaluation.cases import choose_cases, load_cases, reserved_pairs, sample_references
from rexha_backend.evaluation.results import METRIC_NAMES, Evaluation
from rexha_backend.graph import load_interactions
from rexha_backend.settings import load_settings
from rexha_backend.store.database import upsert
from rexha_backend.store.schema import items, readings, reference_explanations, reviews
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace
from tests.building.shop import fill

SHOPPERS = 10
MARKUP = '<script>alert(1)</script><img src="x">'
LAST = {(user, 1 + (user + 3) % 6) for user in range(1, SHOPPERS + 1)}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, tiny_llama) -> Workspace:
    folder = tmp_path_factory.mktemp("shop")
    workspace = Workspace(load_settings(workspace=folder, llm=str(tiny_llama), summariser="extractive"))
    fill(workspace, SHOPPERS)
    with workspace.store.write() as conn:
        conn.execute(items.update().values(title=MARKUP))
    build(workspace)
    return workspace


def tags(page: str) -> set[str]:
    found: set[str] = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: found.add(tag)
    parser.feed(page)
    return found


def test_the_command_end_to_end(shop, tiny_llama, tiny_roberta, judge, tmp_path, monkeypatch, capsys):
    explain, visible = run._explain, []

    def explain_and_look(copy, cases):
        with copy.store.read() as conn:
            edges = load_interactions(conn)
        visible.extend(zip(edges.user_keys, edges.item_keys, strict=True))
        own, shuffled = explain(copy, cases)
        for case, mine, theirs in zip(cases, own, shuffled, strict=True):
            assert mine.item_id == theirs.item_id == case.item_id
            assert mine.user_id == case.user_id != theirs.user_id
        return own, shuffled

    monkeypatch.setattr(run, "_explain", explain_and_look)
    monkeypatch.setattr(run, "BertScore", partial(BertScore, model=str(tiny_roberta), layer=2))
    environment = {
        "WORKSPACE": shop.path,
        "LLM": tiny_llama,
        "SUMMARISER": "extractive",
        "ENDPOINT_URL": judge.url,
        "ENDPOINT_MODEL": "m",
    }
    for name, value in environment.items():
        monkeypatch.setenv(f"REXHA_{name}", str(value))
    judge.reply = lambda _: "70"
    before = active_version(shop), shop.store.totals()

    assert main(["evaluate", "--gptscore", "--output", str(tmp_path / "out")]) == 0

    result = Evaluation.model_validate_json((tmp_path / "out/evaluation.json").read_text())
    assert result.pairs == SHOPPERS and len(visible) == 3 * SHOPPERS and LAST.isdisjoint(visible)
    assert [*result.scores] == ["rexha", "shuffled_user", "constant"]
    assert [*result.scores["rexha"]] == [*METRIC_NAMES]
    rexha, constant = result.scores["rexha"], result.scores["constant"]
    assert constant["specificity"].mean == pytest.approx(0) and constant["gptscore"].mean == 70
    assert constant["unique_ratio"].mean == 1 / SHOPPERS
    assert result.examples[0].texts["constant"] not in {example.reference for example in result.examples}
    for metric, gain in result.gains["constant"].items():
        assert gain.mean == pytest.approx(rexha[metric].mean - constant[metric].mean)
    assert result.ranking["graph"]["recall_at_20"].mean == 1  # the shop has six items
    assert (active_version(shop), shop.store.totals()) == before and not (shop.path / "evaluation").exists()

    page = (tmp_path / "out/evaluation.html").read_text()
    assert (
        "svg" in tags(page) and tags(page).isdisjoint({"script", "img", "link"}) and "&lt;script&gt;" in page
    )
    assert str(rexha["bertscore_f1"]) in page and str(rexha["bertscore_f1"]) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--pairs", "1"], "from 5 to"), (["--gptscore"], "endpoint_url"), (["--output", __file__], "writable")],
)
def test_mistakes_are_refused_before_any_work(shop, monkeypatch, capsys, arguments, message):
    monkeypatch.setenv("REXHA_WORKSPACE", str(shop.path))
    monkeypatch.delattr(run, "snapshot")
    assert main(["evaluate", "--json", *arguments]) == 2
    assert message in json.loads(capsys.readouterr().out)["error"]["message"]


def test_references_are_the_summaries_of_last_reviews(shop):
    with shop.store.read() as conn:
        cases, random = choose_cases(conn, 99, 0), choose_cases(conn, 99, 0, temporal=False)
        query = select(reviews.c.user_key, readings.c.summary).join_from(reviews, readings)
        summaries = dict(conn.execute(query.where(reviews.c.key % 10 == 3)).all())
        assert reserved_pairs(conn, 0) == [case.pair for case in cases[:2]]
    assert {case.pair for case in cases} == LAST != {case.pair for case in random}
    assert {case.pair[0]: case.reference for case in cases} == summaries


def test_supplied_references_take_the_place_of_reviews(workspace):
    fill(workspace, 2)
    texts = {(1, 2): "Earlier.", (1, 4): "Later.", (2, 1): "Never reviewed."}
    with workspace.store.write() as conn:
        rows = [{"user_key": user, "item_key": item, "text": text} for (user, item), text in texts.items()]
        upsert(conn, reference_explanations, rows)
        assert {case.reference for case in choose_cases(conn, 9, 0)} == {"Later.", "Never reviewed."}
        assert [case.item_id for case in load_cases(conn, [(9, 9), (1, 2), (1, 3)], 9)] == ["i2"]
        assert len(set(sample_references(conn, 2, 0)) & set(texts.values())) == 2


def test_a_trained_version_is_scored_on_its_reserved_pairs_or_flagged(shop):
    reserved = tuple(sorted(LAST)[:6])
    trained = active_version(shop).model_copy(update={"trained": True, "reserved": reserved})
    with shop.store.read() as conn:
        cases, notes = run._choose(conn, trained, 5, "temporal", 0)
        assert (tuple(case.pair for case in cases), notes) == (reserved[:5], [])
        assert "too high" in run._choose(conn, trained, 5, "random", 0)[1][0]


def test_a_store_without_reviews_is_refused(shop, workspace):
    with workspace.store.read() as conn, pytest.raises(NotReady, match="found 0"):
        run._choose(conn, active_version(shop), 200, "temporal", 0)
