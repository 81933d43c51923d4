import io
import json
import os

import pytest

from rexha_backend.cli import main
from rexha_backend.sample import FOLDER

REVIEWS = str(FOLDER / "reviews.csv")


@pytest.fixture
def rexha(workspace, monkeypatch, capsys):
    monkeypatch.setenv("REXHA_WORKSPACE", str(workspace.path))

    def run(*arguments, exit_code=0):
        assert main(arguments) == exit_code
        captured = capsys.readouterr()
        return captured.err if exit_code else captured.out

    return run


def test_ingest_then_status(rexha):
    report = json.loads(rexha("ingest", REVIEWS, "--items", str(FOLDER / "items.csv"), "--json"))
    assert [report[name] for name in ("reviews", "users", "items", "skipped")] == [169, 24, 14, 0]
    assert "0 new or edited reviews, and 169 repeats" in rexha("ingest", REVIEWS)
    assert json.loads(rexha("status", "--json"))["stale_profiles"] == 24 + 14
    assert "Next: rexha build" in rexha("status")


def test_status_of_a_built_workspace(rexha, sample_workspace):
    assert "Profiles: up to date" in rexha("status", "--workspace", str(sample_workspace.path))


def test_looking_creates_no_workspace(rexha, workspace):
    shown = rexha("ingest", REVIEWS, "--dry-run")
    assert "<- user_id" in shown
    assert '"id": "r1"' in shown
    assert "It is empty" in rexha("status")
    assert "no such file" in rexha("ingest", "missing.csv", exit_code=2)
    assert not workspace.path.exists()


def test_the_demo_keeps_out_of_a_real_workspace(rexha, workspace):
    rexha("ingest", REVIEWS)
    assert "holds other data" in rexha("demo", "--workspace", str(workspace.path), exit_code=2)


def test_the_demo_serves_cited_explanations_whatever_the_callers_settings(rexha, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REXHA_DATABASE_URL", f"sqlite:///{tmp_path}/from-variable.sqlite")
    (tmp_path / "rexha.toml").write_text(f'database_url = "sqlite:///{tmp_path}/from-file.sqlite"')
    environment = dict(os.environ)
    demo = json.loads(rexha("demo", "--json"))
    linked, _, bad, returning, visitor, unreviewed = demo["explanations"]
    assert demo["triton"]
    assert linked["personalised"] and returning["text"] != visitor["text"]
    assert all(explanation["evidence"] for explanation in (linked, returning, visitor, unreviewed))
    assert (bad["fit"], visitor["personalised"]) == ("poor", False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rexha-demo", "rexha.toml"]
    assert environment.items() <= os.environ.items()


def test_accented_text_prints_under_an_ascii_locale(workspace, tmp_path, monkeypatch):
    (file := tmp_path / "reviews.csv").write_text("user_id,item_id,text\nu,i,Très bon\n", "utf-8")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    monkeypatch.setenv("REXHA_WORKSPACE", str(workspace.path))
    assert main(["ingest", str(file), "--dry-run"]) == 0
    assert rb"Tr\xe8s bon" in terminal.buffer.getvalue()
