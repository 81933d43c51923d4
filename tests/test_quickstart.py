"""Runs the examples of the Python API."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

from rexha_backend import from_tables, sample
from tests.copies import copy_workspace

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def folder(sample_workspace, tmp_path, monkeypatch):
    """The examples' workspaces start from the built sample, which spares building it twice more."""
    monkeypatch.chdir(tmp_path)
    for name in ("rexha-workspace", "implicit-workspace"):
        copy_workspace(sample_workspace, name)


def test_the_manuals_code_runs(capsys):
    shutil.copy(sample.FOLDER / "reviews.csv", ".")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    scope = {}
    exec("\n".join(blocks), scope)
    assert "quiet" in capsys.readouterr().out.splitlines()[0]
    assert scope["table"].item_id.tolist() == ["trail-grinder", "steel-press"]


def test_implicits_choices_are_explained(capsys):
    runpy.run_path(str(ROOT / "examples/implicit_recommender.py"))
    printed = capsys.readouterr().out
    assert len(re.findall(r"^u0[17], \S+ \(\w+\): \w", printed, re.MULTILINE)) == 4
    assert "    review r" in printed


def test_a_new_workspace_is_built_and_bad_rows_are_reported(caplog):
    rows = [
        {"who": f"u{n}", "item_id": "kettle", "rating": 5, "text": "The handle is sturdy."} for n in range(3)
    ]
    rows.append({"who": "u9", "item_id": "", "rating": 5, "text": "Lost."})
    with from_tables(rows, columns={"user": "who"}, workspace="fresh") as explainer:
        assert "sturdy" in explainer.explain("", "kettle").text
    assert "Skipped 1 rows of the reviews" in caplog.text
