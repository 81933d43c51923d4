"""Runs the manual's commands and snippets on the sample catalogue."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from rexha_backend import sample
from rexha_backend.cli import main
from tests.copies import copy_workspace

ROOT = Path(__file__).parents[1]
STAND_INS = {"USER": "u01", "ITEM": "hush-grinder", "/backups/monday": "monday", "12": "1"}
STAND_INS |= {"ann@example.com": "u02", "r812": "r3", "B0002E1G5C": "commuter-mug"}
TESTED_ELSEWHERE = ("train", "serve", "worker")  # these run for minutes, or until they are stopped


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def folder(sample_workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_workspace(sample_workspace, "rexha-workspace")
    shutil.copy(sample.FOLDER / "reviews.csv", ".")
    shutil.copy(sample.FOLDER / "items.csv", "products.csv")
    Path("pairs.csv").write_text("user_id,item_id\nu01,hush-grinder\n")


@pytest.mark.parametrize(
    "page", ["README.md", "docs/data.md", "docs/batch.md", "docs/live.md", "docs/privacy.md"]
)
def test_the_commands_succeed(page, monkeypatch, capsys):
    lines = [
        shlex.split(line, comments=True)
        for b in blocks(page, "sh")
        for line in re.findall("^rexha .*", b, re.M)
    ]
    commands = [[STAND_INS.get(word, word) for word in words[1:]] for words in lines]
    assert commands
    for command in (command for command in commands if command[0] not in TESTED_ELSEWHERE):
        monkeypatch.setenv("REXHA_WORKSPACE", "rexha-workspace")  # --workspace changes it
        assert main(command) == 0, (command, capsys.readouterr().err)


def test_the_engines_snippet_answers(capsys):
    exec(*blocks("docs/engines.md", "python"), {})
    assert "capo" in capsys.readouterr().out.lower()


def test_the_snapshot_snippet_leaves_its_pairs_out():
    exec(*blocks("docs/profiles.md", "python"), scope := {})
    whole, left = (scope[name].store.totals()["reviews"] for name in ("workspace", "copy"))
    assert 0 < len(scope["pairs"]) <= whole - left
