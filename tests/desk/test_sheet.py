"""Out to a spreadsheet, and back as people save it."""

import csv
import io

import pytest
from openpyxl import Workbook

from rexha_backend import writes
from rexha_backend.desk.messages import ExportSheetRequest, Selection
from rexha_backend.desk.sheet import export_sheet, whole_sheet
from rexha_backend.desk.sheet_import import import_report, read_sheet, save_sheet
from rexha_backend.errors import InvalidInput
from tests.desk.at_desk import edit, logged
from tests.highlights.shop import about


def exported(workspace):
    """By a word of each highlight."""
    text = "".join(whole_sheet(workspace.store, Selection())).removeprefix("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text)))
    return {word: row for row in rows for word in ("handle", "boils", "lid", "glaze") if word in row["quote"]}


def saved(file, rows, encoding="utf-8", **dialect):
    table = [
        ["Our highlights"],
        [],
        [name.title() for name in rows[0]],
        *(list(row.values()) for row in rows),
    ]
    if file.suffix == ".xlsx":
        book = Workbook()
        for cells in table:
            book.active.append([{"yes": True, "no": False}.get(cell, cell) for cell in cells])
        book.save(file)
    else:
        with file.open("w", encoding=encoding, errors="replace", newline="") as stream:
            csv.writer(stream, **dialect).writerows(table)
    return file


def imported(desk, file, encoding=None, dry_run=False):
    sheet = read_sheet(file, encoding)
    return import_report(desk.context, sheet, save_sheet(desk.workspace.store, "eve", sheet, dry_run))


def test_pages_join_and_no_cell_is_a_formula(shop):
    writes.put(shop, items=[{"item_id": "kettle", "title": "=1+1"}])
    edit(shop, "reword", "lid", label="-2+3 lids")
    pages = [export_sheet(shop.store, ExportSheetRequest(offset=at, count=2)) for at in (0, 2)]
    assert [page.next for page in pages] == [2, 0]
    assert "".join(page.csv for page in pages) == "".join(whole_sheet(shop.store, Selection()))
    assert (exported(shop)["lid"]["title"], exported(shop)["lid"]["label"]) == ("'=1+1", "'-2+3 lids")


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.xlsx", {}), ("a.csv", {"delimiter": ";", "encoding": "cp1252"}), ("a.txt", {"delimiter": "\t"})],
)
def test_only_the_changed_cells_become_edits(desk, tmp_path, name, options):
    shop = desk.workspace
    pin = edit(shop, "pin", "boils")
    edit(shop, "reword", "glaze", item_id="mug", text="the glaze is blue \u2605", label="+ Blue")
    rows = exported(shop)
    edit(shop, "hide", "glaze", item_id="mug")  # by a colleague, meanwhile
    rows["handle"] |= {"text": "The handle stays cool, says the caf\u00e9.", "item_id": "1E5"}
    rows["boils"] |= {"pinned": "", "approved": " X "}
    rows["lid"] |= {"hidden": "yes"}
    file, encoding = saved(tmp_path / name, list(rows.values()), **options), options.get("encoding")
    assert len(imported(desk, file, encoding, dry_run=True).edits) == 3 and len(logged(shop)) == 3
    report = imported(desk, file, encoding)
    assert sorted(each.action for each in report.edits) == ["approve", "hide", "reword"]
    assert (report.rows, [each.id for each in report.undone], report.problems) == (4, [pin.id], [])
    assert about(shop, "caf\u00e9") and not about(shop, "lid") and not about(shop, "glaze", "mug")
    again = imported(desk, file, encoding)
    assert (again.edits, again.undone, again.problems) == ([], [], [])


def test_a_bad_row_is_skipped_whole_and_a_bad_file_changes_nothing(desk, tmp_path):
    shop = desk.workspace
    rows = exported(shop)
    edit(shop, "reword", "handle", text="the handle is cool")
    rows["handle"] |= {"text": "It has a handle.", "hidden": "yes"}
    rows["boils"] |= {"hidden": "perhaps"}
    rows["lid"] |= {"label": "long " * 9, "hidden": "yes"}
    rows["glaze"] |= {"pinned": "yes"}
    table = [*(rows[word] for word in ("handle", "boils", "lid", "glaze")), rows["glaze"] | {"ref": ""}]
    report = imported(desk, saved(tmp_path / "a.csv", table))
    assert [each.action for each in report.edits] == ["pin"] and len(logged(shop)) == 2
    expected = [
        "Row 4: its wording has changed",
        "Row 5: hidden must",
        "Row 6: A highlight's label",
        "Row 8: its ref",
    ]
    assert all(map(str.startswith, report.problems, expected)) and len(report.problems) == len(expected)
    with pytest.raises(InvalidInput, match="column ref"):
        read_sheet(saved(tmp_path / "b.csv", [{"text": "a", "hidden": "yes"}]))


def test_a_cell_may_have_any_amount_of_spacing(desk, tmp_path):
    row = exported(desk.workspace)["lid"] | {"hidden": "yes", "label": f"Loose{' ' * 30_000}lid"}
    assert imported(desk, saved(tmp_path / "a.csv", [row])).edits[0].label == "Loose lid"
