"""Features at the editor's desk."""

import csv
import io

import pytest

from rexha_backend.desk.messages import Selection
from rexha_backend.desk.sheet import whole_sheet
from rexha_backend.errors import InvalidInput
from tests.desk.at_desk import edit
from tests.desk.test_sheet import imported, saved
from tests.highlights.shop import about, explain, profile
from tests.highlights.test_served_features import teapot

__all__ = ["teapot"]


def names(workspace):
    return [each.text for each in profile(workspace, "teapot").features if "strainer" in each.text]


def test_a_sheet_renames_a_feature_and_it_stays_one(teapot, desk, tmp_path):
    text = "".join(whole_sheet(teapot.store, Selection())).removeprefix("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text)))
    [row] = (each for each in rows if each["text"] == "There is praise for the mesh strainer.")
    row["text"] = "There is praise for the steel strainer."
    imported(desk, saved(tmp_path / "sheet.csv", rows))
    assert names(teapot) == [row["text"]]
    assert "say steel strainer" not in explain(teapot, "teapot")[0].text


def test_a_clause_is_no_name(teapot):
    [feature] = (each for each in profile(teapot, "teapot").features if "strainer" in each.text)
    with pytest.raises(InvalidInput, match="its name"):
        edit(teapot, "reword", item_id="teapot", highlight_id=feature.id, text="the strainer is fine")


def test_hiding_a_statement_hides_the_feature_that_it_names(teapot):
    assert names(teapot)
    edit(teapot, "hide", item_id="teapot", highlight_id=about(teapot, "strainer", "teapot").id)
    assert not names(teapot) and "strainer" not in explain(teapot, "teapot")[0].text
