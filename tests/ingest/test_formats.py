"""One small table, saved in every way, gives the same rows."""

import csv
import gzip
import io
import json
import tracemalloc

import openpyxl
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest import ingest
from rexha_backend.ingest.rows import MAX_RECORD, MAX_TEXT
from rexha_backend.ingest.tables import open_table
from tests.store.contents import stored_items, stored_reviews

HEADER = ["user_id", "item_id", "rating", "date", "text"]
CELLS = [
    ["007", "109129804842686204152", "4.5", "2024-03-04", 'Rich, dark; a "real" café.\nAgain!'],
    ["008", "00123", "2", "2024-03-25", "Thin | sour"],
]
RECORDS = [dict(zip(HEADER, cells, strict=True)) for cells in CELLS]
EXPECTED = [
    ("007", "109129804842686204152", "", 'Rich, dark; a "real" café.\nAgain!', 4.5, 1709510400),
    ("008", "00123", "", "Thin | sour", 2, 1711324800),
]


def delimited(rows=(HEADER, *CELLS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


TEXTS = {
    "plain.csv": delimited(),
    "bom.csv": "\ufeff" + delimited(),
    "windows.csv": delimited().replace("\n", "\r\n"),
    "mac.csv": delimited().replace("\n", "\r"),
    "german.csv": delimited(delimiter=";").replace("4.5", "4,5").replace("2024-03-04", "04.03.2024"),
    "tabs.txt": delimited(delimiter="\t"),
    "pipes.CSV": delimited(delimiter="|", quoting=csv.QUOTE_ALL),
    "titled.csv": "sep=,\nReviews; all of them\nDate,2024-04-01\n\n" + delimited() + ",,,,\nTotal,,6.5,,\n",
    "words.csv": delimited([["User ID ", "ITEM ID", "Rating (1-5)", "Date", "Review Text"], *CELLS]),
    "joined.csv": delimited([HEADER, CELLS[0], [], HEADER, CELLS[1]]),
    "lines.jsonl": "\ufeff" + "\n\n".join(map(json.dumps, RECORDS)),
    "literals.txt": "\n".join(map(repr, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"page": 1, "reviews": RECORDS, "more": False}),
    "pretty.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "nested.json": json.dumps(RECORDS)
    .replace('"user_id": "007"', '"user": {"id": "007"}')
    .replace('"user_id": "008"', '"user": {"id": "008"}'),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_files(workspace, tmp_path, name):
    (tmp_path / name).write_bytes(TEXTS[name].encode())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(TEXTS[name].encode()))
    report = ingest(workspace, [tmp_path / name, tmp_path / f"{name}.gz"])
    assert stored_reviews(workspace) == EXPECTED
    assert [file.read for file in report.files] == [2, 2]


@pytest.mark.parametrize("make", [list, pandas.DataFrame, polars.DataFrame, pyarrow.Table.from_pylist])
def test_tables_in_memory(workspace, make):
    ingest(workspace, make(RECORDS))
    assert stored_reviews(workspace) == EXPECTED


def test_a_data_frame_with_gaps(workspace):
    times = pandas.to_datetime(["2024-03-04", None])
    ingest(
        workspace, pandas.DataFrame({"user": [1, None], "item": [5, 6], "text": [None, "Ok."], "time": times})
    )
    assert stored_reviews(workspace) == [
        ("1", "5", "", "", None, 1709510400),
        (None, "6", "", "Ok.", None, None),
    ]


def test_parquet(workspace, tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    (tmp_path / "a.parquet.gz").write_bytes(gzip.compress((tmp_path / "a.parquet").read_bytes()))
    assert ingest(workspace, [tmp_path / "a.parquet", tmp_path / "a.parquet.gz"]).files[1].read == 2
    assert stored_reviews(workspace) == EXPECTED


def test_excel_sheets(workspace, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "shop.xlsx"
    book.active.append(["Exported for the spring campaign"])
    sheet = book.create_sheet("Reviews")
    for cells in (["Reviews"], [], HEADER, CELLS[0], ["008", 123, 2, 45376, "Thin | sour"]):
        sheet.append(cells)
    sheet["B5"].number_format = "00000"
    book.save(path)
    ingest(workspace, path)
    assert stored_reviews(workspace) == EXPECTED

    sheet = book.create_sheet("Products")
    sheet.append(["SKU", "Name"])
    sheet.append(["00123", "Beans"])
    book.save(path)
    with pytest.raises(InvalidInput, match=r"shop\.xlsx#Reviews"):
        ingest(workspace, path)
    ingest(workspace, items=f"{path}#Products")
    assert stored_items(workspace)["00123"] == ("Beans", "")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_by_a_flag(workspace, tmp_path, encoding):
    (tmp_path / "a.csv").write_text(delimited(), encoding=encoding)
    with pytest.raises(InvalidInput, match=f"--encoding {encoding}"):
        ingest(workspace, tmp_path / "a.csv")
    ingest(workspace, tmp_path / "a.csv", encoding=encoding)
    assert stored_reviews(workspace) == EXPECTED


BAD_FILES = {
    "empty.csv": (b"", "has no rows"),
    "open-quote.csv": (b'user,item,text\na,b,"Good\nc,d,Bad\n', "line 2 opens a quotation mark"),
    "cut.tsv": (b'user\titem\ttext\na\tb\t"Good\nand ch', "line 2 opens a quotation mark"),
    "cut-line.tsv": (b'user\titem\ttext\na\tb\t"Good"\nc\td\t"Good but not', "line 3 opens a quotation mark"),
    "cut-break.tsv": (b'user\titem\ttext\na\tb\t"Good but\n', "line 2 opens a quotation mark"),
    "cut-tabs.tsv": (b'user\titem\ttext\na\tb\t"Sizes:\nS\tM\tL all', "line 2 opens a quotation mark"),
    "tabs.tsv": (b'user\titem\ttext\na\tb\t"Sizes:\nS\tM\tL all too tight"\n', "lines 2 to 3 may be one row"),
    "inches.tsv": (b'user\titem\ttext\na\tb\t"Best\nc\td\tOk\ne\t15"\n', "lines 2 to 4 may be one row"),
    "cut.csv.gz": (gzip.compress(delimited().encode())[:-20], "ended before"),
    "cut.json": (json.dumps(RECORDS, indent=1)[:-30].encode(), "line 13 is not valid JSON"),
    "two.json": (json.dumps(RECORDS).encode() * 2, "a second JSON document"),
    "deep.json": (b'[{"a":' + b"[" * 50_000, "nested too deeply"),
    "long.csv": (b"user,item\na," + b"x" * MAX_RECORD, "line 2 is longer than the limit"),
    "all-bad.csv": (
        b"user,item,rating\na,b,great\n",
        "1 of 1 rows cannot be read.*Line 2: the rating 'great'",
    ),
    "fake.parquet": (b"user,item\na,b\n", "Cannot read"),
    "fake.xlsx": (b"user,item\na,b\n", "Cannot read"),
    "old.xls": (b"\xd0\xcf", "Save or unpack it as CSV"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(workspace, tmp_path, name):
    content, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        ingest(workspace, [RECORDS, tmp_path / name])
    assert stored_reviews(workspace) == []


def test_bad_rows_are_reported_by_line(workspace, tmp_path):
    bad = [
        "a,,5,,No item",
        "a,b,5,,One, two",
        "a,b,5,soon,Hm",
        'a,b,5,,"Nice" one',
        f"a,b,5,,{'x' * (MAX_TEXT + 1)}",
    ]
    (tmp_path / "a.csv").write_text(delimited() + "\n".join(bad) + "\n", encoding="utf-8")
    (tmp_path / "a.jsonl").write_text(f"oops\n{json.dumps(RECORDS[0])}\n[1]\n{{'a': open('x')}}\n")
    report = ingest(workspace, [tmp_path / "a.csv", tmp_path / "a.jsonl"])
    problems = [problem for file in report.files for problem in file.problems]
    causes = [
        "no item id",
        "6 fields",
        "'soon'",
        "quotation",
        "limit",
        "valid JSON",
        "JSON object",
        "literal",
    ]
    assert [problem.line for problem in problems] == [5, 6, 7, 8, 9, 1, 3, 4]
    assert all(cause in problem.reason for cause, problem in zip(causes, problems, strict=True))
    assert (report.skipped, stored_reviews(workspace)) == (8, EXPECTED)


@pytest.mark.parametrize("name", ["big.csv", "big.json"])
def test_files_stream(tmp_path, name):
    records = [{"user": "a", "item": "b", "text": "x" * 10_000}] * 3000
    text = json.dumps(records) if "json" in name else delimited([records[0], *(r.values() for r in records)])
    (tmp_path / name).write_text(text)
    tracemalloc.start()
    count = sum(1 for _ in open_table(tmp_path / name).rows())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000
    assert peak < len(text) / 2


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;|\t"\n{é').map(lambda text: f"x{text}"), min_size=1), st.sampled_from(",;|\t"))
def test_any_text_survives_any_separator(tmp_path, texts, separator):
    # Such a line could be a row of an unquoted file, which is refused.
    assume(separator != "\t" or all(line.count("\t") < 2 for text in texts for line in text.split("\n")[1:]))
    rows = [["u", "i", text] for text in texts]
    path = tmp_path / "a.csv"
    path.write_text(delimited([["user", "item", "text"], *rows], delimiter=separator), encoding="utf-8")
    assert [list(row.values()) for _, row in open_table(path).rows()] == rows


@pytest.mark.parametrize("between", ["", "\n", "\n\n", ","])
@pytest.mark.parametrize(
    "page",
    [
        {"reviews": RECORDS, "page": 1},
        {"status": "ok", "response": {"reviews": RECORDS, "next": "https://a.example/]}{"}, "tags": [{}, []]},
        {"reviews": RECORDS, "notes": ['"}{' * MAX_RECORD]},
    ],
)
def test_joined_pages_are_refused_and_one_page_is_read(tmp_path, page, between):
    path = tmp_path / "pages.json"
    path.write_text(json.dumps(page))
    assert [row for _, row in open_table(path).rows()] == RECORDS
    path.write_text(between.join([json.dumps(page)] * 2))
    with pytest.raises(InvalidInput, match="a second JSON document"):
        open_table(path)


def test_a_line_that_holds_a_list_of_objects_is_still_a_row(tmp_path):
    rows = [{"reviews": RECORDS, "asin": name} for name in "ab"]
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [row for _, row in open_table(tmp_path / "items.jsonl").rows()] == rows


@pytest.mark.parametrize("text_last", [True, False])
@pytest.mark.parametrize("ending", ["", "\n", "\n\n"])
@pytest.mark.parametrize("later", ['A 15" screen', '"Wow" I said', 'A "real" one'])
def test_quotation_marks_in_an_unquoted_tsv_are_text(tmp_path, later, ending, text_last):
    header = ["user", "item", "text"] if text_last else ["user", "text", "item"]
    rows = [
        {"user": "u", "item": "i", "text": text} for text in ('"Best ever', "Nice", later, "Ok", '"Hm" no')
    ]
    lines = ["\t".join(cells) for cells in (header, *([row[name] for name in header] for row in rows))]
    (tmp_path / "a.tsv").write_text("\n".join(lines) + ending)
    assert list(open_table(tmp_path / "a.tsv").rows()) == list(enumerate(rows, 2))
