"""Tables laid out in cells: delimited text and Excel sheets, whose header may not be the first row."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.rows import MAX_RECORD, BadRow, Rows
from rexha_backend.ingest.synonyms import RECBOLE_TYPE

Cells = Iterator[tuple[int, Sequence[Any] | BadRow]]
Known = Callable[[str], bool]  # whether a cell's text is a column name that we expect

HEADER_WITHIN = 30  # rows
SEPARATORS = ",;\t|"
TOTALS = frozenset({"total", "totals", "total:", "grand total", "subtotal", "sum", "average"})
NUMBER_OR_BLANK = re.compile(r"[-+\d.,\s%]*")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))


def read_delimited(lines: Iterator[str], known: Known) -> Rows:
    top = list(islice(lines, HEADER_WITHIN))

    def merit(separator: str) -> tuple[int, int]:
        # Line by line, so that a stray quotation mark in a title cannot hide the header.
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in top]
        return max((_recognised(row, known) for row in rows), default=0), _usual_width(rows)

    if top and RECBOLE_TYPE.search(top[0]) and "\t" in top[0]:  # RecBole's files never quote
        cells = (line.rstrip("\n").split("\t") for line in chain(top, lines))
        return _below_header(enumerate(cells, 1), known)
    separator = max(SEPARATORS, key=merit)
    tabs = 0
    if separator == "\t":
        tabbed = [line.rstrip().split("\t") for line in top]
        tabs = len(max(tabbed, key=lambda cells: (_recognised(cells, known), len(cells)))) - 1
    return _below_header(_split(chain(top, lines), separator, tabs), known)


def _split(lines: Iterator[str], separator: str, tabs: int) -> Cells:
    """`tabs` counts those in the header of a tab-separated file, which is often written without quoting."""
    taken: list[str] = []  # the lines of the row in hand
    again: Iterator[str] = iter(())

    def remembering() -> Iterator[str]:
        for line in chain(again, lines):
            taken.append(line)
            yield "\n" if line.startswith("```") else line
        taken.append("")  # the file ended before the row did

    read = partial(csv.reader, delimiter=separator, skipinitialspace=True, strict=True)
    reader, start = read(remembering()), 1
    while True:
        cells: Sequence[str] | BadRow
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = BadRow('a stray quotation mark; inside a field it is written ""')
        if len(taken) > 1 or isinstance(cells, BadRow):
            whole = [bool(tabs) and line.rstrip().count("\t") <= tabs <= line.count("\t") for line in taken]
            if not isinstance(cells, BadRow):
                if sum(whole) > 1:
                    raise InvalidInput(
                        f"lines {start} to {start + len(taken) - 1} may be one row with a quoted text, or "
                        "several rows with stray quotation marks. Remove the tabs inside the text or the "
                        "stray marks, or save the file as CSV."
                    )
            elif tabs and (len(taken) == 1 or (whole[0] and whole[-1])):
                cells, again = taken[0].rstrip("\n").split("\t"), iter([*taken[1:], *again])
                del taken[1:]
                reader = read(remembering())
            elif len(taken) > 1:
                raise InvalidInput(
                    f"line {start} opens a quotation mark that is not closed where its field ends. "
                    'The file may be cut short; a quotation mark inside a field is written "".'
                )
        yield start, cells
        start += len(taken)
        taken.clear()


def read_workbook(path: Path, sheet_name: str, known: Known) -> Rows:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        book = load_workbook(file, read_only=True, data_only=True)
        sheets = [s for s in book.worksheets if s.title == sheet_name or not sheet_name]
        if len(sheets) > 1:
            tops = [(s, [cells for _, cells in islice(_sheet_cells(s), HEADER_WITHIN)]) for s in sheets]
            sheets = [s for s, top in tops if any(_recognised(cells, known) for cells in top)]
        if len(sheets) != 1:
            names = [sheet.title for sheet in sheets or book.worksheets]
            raise InvalidInput(f"name one of its sheets ({', '.join(names)}), as in '{path}#{names[0]}'.")
        yield from _below_header(_sheet_cells(sheets[0]), known, ragged=True)


def _sheet_cells(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut the table short
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> Any:
    """A cell's value, with the leading zeros that a format such as 00000 shows."""
    if type(cell.value) is int and len(cell.number_format) > 1 and not cell.number_format.strip("0"):
        return str(cell.value).zfill(len(cell.number_format))
    if type(cell.value) is int and cell.value >= 10**15:
        return float(cell.value)  # Excel keeps 15 digits, so this cannot be trusted as an id
    if isinstance(cell.value, str):
        return cell.value.replace("_x000D_", "")  # Excel's spelling of a carriage return
    return "" if cell.value is None else cell.value


def _recognised(cells: Sequence[Any], known: Known) -> int:
    """How many column names a row holds. One alone is more likely a title or a value."""
    count = sum(known(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200)
    return count if count > 1 else 0


def _filled(cells: Sequence[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in cells)


def _usual_width(rows: Iterable[Sequence[Any]]) -> int:
    widths = Counter(width for cells in rows if (width := _filled(cells)))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _below_header(grid: Cells, known: Known, ragged: bool = False) -> Rows:
    """Rows by column name. The header has the most known names, else is the first row of full width."""
    top = list(islice(grid, HEADER_WITHIN))
    rows = [() if isinstance(cells, BadRow) else cells for _, cells in top]
    if not (width := _usual_width(rows)):
        return
    at = max(range(len(rows)), key=lambda i: (_recognised(rows[i], known), _filled(rows[i]) >= width, -i))
    header = rows[at]
    names = _name_columns(header)
    count = len(names)
    for line, cells in chain(top[at + 1 :], grid):
        if isinstance(cells, BadRow):
            yield line, cells
            continue
        first = str(cells[0]).strip() if cells else ""
        if (not first and not _filled(cells)) or cells == header:
            continue
        if (
            first.lower() in TOTALS
            and "" in cells
            and NUMBER_OR_BLANK.fullmatch("".join(map(str, cells[1:])))
        ):
            yield line, BadRow("a row of totals")
        elif len(cells) == count or (len(cells) > count and not _filled(cells[count:])):
            yield line, dict(zip(names, cells, strict=False))
        elif ragged:
            yield line, dict(zip(names, chain(cells, [""] * count), strict=False))
        else:
            yield line, BadRow(f"{len(cells)} fields, but the header has {count}")


def _name_columns(header: Sequence[Any]) -> list[str]:
    names = [str(cell).strip() for cell in header]
    while not names[-1]:
        names.pop()
    seen: Counter[str] = Counter()
    for position, name in enumerate(names):
        seen[name] += 1
        if not name or seen[name] > 1:
            names[position] = f"{name} ({seen[name]})" if name else f"unnamed {position + 1}"
    return names
