"""One reader for every kind of table: `open_table(source).rows()` streams rows as dictionaries."""

import codecs
import gzip
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest import grid, records
from rexha_backend.ingest.rows import MAX_COLUMNS, BadRow, Row, Rows, bounded_lines
from rexha_backend.ingest.synonyms import KNOWN_NAMES, simplify

Source = Any  # a path, a pandas, Polars or Arrow table, or a list of dictionaries

PREVIEW_ROWS = 1000
NESTED = frozenset({"user", "reviewer", "author", "customer", "product", "item", "review"})
UNREADABLE = {".xls", ".xlsb", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".zst", ".xml", ".pdf", ".pkl"}
ENCODINGS = {
    "utf-8": "",
    "cp1252": " (Excel's CSV)",
    "utf-16": " (Excel's Unicode text)",
    "cp1250": "",
    "cp1251": "",
    "cp932": "",
    "gb18030": "",
}
UNDECODED = "\udcff"  # no decoder gives half a surrogate pair
WRAPPERS = frozenset({"label", "value", "#text", "$t", "rendered"})
MOST_ARRAYS = 50  # looked into for rows

codecs.register_error("rexha-mark", lambda error: (UNDECODED, error.end))


class Table:
    """A table that can be read any number of times, in constant memory."""

    def __init__(self, source: Source, encoding: str, names: Iterable[str]) -> None:
        self.source, self.encoding = source, encoding
        self.is_file = isinstance(source, str | os.PathLike)
        self.name = str(source) if self.is_file else f"the {type(source).__name__}"
        self._known = KNOWN_NAMES | {simplify(name) for name in names if name}
        self.columns: dict[str, None] = {}  # an ordered set, which grows if later records bring new keys
        self.examples: dict[str, list[Any]] = {}  # a few values of each column that has any
        self.is_one_nested_record = False
        for number, row in enumerate(self.preview()):
            nested = any(isinstance(value, list | dict) for value in row.values())
            self.is_one_nested_record = self.is_file and nested and not number
            for column, value in row.items():
                if value is not None and value != "" and len(self.examples.setdefault(column, [])) < 20:
                    self.examples[column].append(value)

    def preview(self, size: int = PREVIEW_ROWS) -> Iterator[Row]:
        return (row for _, row in islice(self.rows(), size) if not isinstance(row, BadRow))

    def rows(self) -> Rows:
        """Each row with its line number. Raises InvalidInput if the file as a whole is unreadable."""
        columns = self.columns
        try:
            for line, row in self._read_file() if self.is_file else _read_memory(self.source):
                if not isinstance(row, BadRow):
                    if not NESTED.isdisjoint(row):
                        row = _flatten(row)
                    if not row.keys() <= columns.keys():
                        columns.update(dict.fromkeys(row))
                        if len(columns) > MAX_COLUMNS:
                            raise InvalidInput(f"it has more than the limit of {MAX_COLUMNS:,} columns.")
                yield line, row
        except InvalidInput as error:
            raise InvalidInput(f"{self.name}: {error}") from None
        except UnicodeError:
            raise self._undecodable() from None
        except (
            OSError,
            EOFError,
            zlib.error,
            zipfile.BadZipFile,
            ValueError,
            LookupError,
            SyntaxError,
        ) as error:
            raise InvalidInput(
                f"Cannot read {self.name}: {getattr(error, 'strerror', '') or error}"
            ) from None

    def _undecodable(self) -> InvalidInput:
        failed = codecs.lookup(self.encoding).name.removesuffix("-sig")
        line = 1
        if self.is_file:
            path = file_and_sheet(self.source)[0]
            opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
            with (
                suppress(UnicodeError, OSError, EOFError, zlib.error),
                opener(path, "rt", encoding=self.encoding, errors="rexha-mark") as stream,
            ):
                while text := stream.read(1 << 16):
                    before, found, _ = text.partition(UNDECODED)
                    line += before.count("\n")
                    if found:
                        break
        others = [f"--encoding {name}{remark}" for name, remark in ENCODINGS.items() if name != failed]
        return InvalidInput(
            f"{self.name}: line {line} is not {failed} text. Mend that line if it alone is damaged, or "
            f"name the file's encoding, such as {', '.join(others[:-1])} or {others[-1]}."
        )

    def _read_file(self) -> Rows:
        path, sheet = file_and_sheet(self.source)
        if not path.is_file():
            raise InvalidInput("it is a folder or a pipe, not a file." if path.exists() else "no such file.")
        zipped = path.suffix.lower() == ".gz"
        suffix = Path(path.stem if zipped else path.name).suffix.lower()
        opener: Any = gzip.open if zipped else open
        if suffix in UNREADABLE:
            raise InvalidInput(f"{suffix} files are not read. Save or unpack it as CSV, .xlsx or JSON.")
        if suffix in (".xlsx", ".xlsm"):
            yield from grid.read_workbook(path, sheet, self._is_known)
        elif suffix in (".parquet", ".pq"):
            from pyarrow.parquet import ParquetFile

            with opener(path, "rb") as file:
                parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
                yield from _read_batches(parquet.iter_batches(PREVIEW_ROWS))
        else:
            with opener(path, "rt", encoding=self.encoding) as stream:
                yield from self._read_text(stream, suffix)

    def _read_text(self, stream: TextIO, suffix: str) -> Rows:
        head = stream.read(1 << 18)
        stream.seek(0)
        start = records.PREAMBLE.match(head).end()  # type: ignore[union-attr]
        if suffix == ".nt":
            return records.read_ntriples(bounded_lines(stream))
        if records.ARRAY.match(head, start):
            return records.read_json_document(stream, start + 1, in_array=True)
        if not head.startswith("{", start):
            if suffix in (".json", ".jsonl", ".ndjson"):  # whose first line is damaged
                return records.read_json_lines(bounded_lines(stream))
            return grid.read_delimited(bounded_lines(stream), self._is_known)
        if (wrapper := records.WRAPPED_ARRAY.match(head, start)) and not self._starts_with_row(head[start:]):
            return records.read_json_document(stream, wrapper.end(), in_array=True)
        if opening := self._find_rows(head, start):
            rows = records.read_json_document(stream, opening, in_array=True)
            return ((line, row if isinstance(row, BadRow) else _unwrap_all(row)) for line, row in rows)
        if records.RECORD_ON_ONE_LINE.match(head, start):
            return records.read_json_lines(bounded_lines(stream))
        return records.read_json_document(stream, start, in_array=False)

    def _find_rows(self, head: str, start: int) -> int:
        """Where the rows start in a document that has no columns of its own, under whatever key; else 0."""
        with suppress(RecursionError, ValueError):  # a long document does not end within `head`
            document, end = records.DECODER.raw_decode(head, start)
            own = [name for name, value in _flatten(document).items() if not isinstance(value, list | dict)]
            is_alone = records.BETWEEN_RECORDS.fullmatch(head, end)
            if not is_alone or any(self._is_known(name) for name in own if name != "status"):
                return 0
        if "}\n{" in head:
            return 0
        for array in islice(records.ARRAY_OF_OBJECTS.finditer(head, start), MOST_ARRAYS):
            with suppress(RecursionError, ValueError):
                first, _ = records.DECODER.raw_decode(head, array.end())
                if sum(map(self._is_known, _flatten(first))) > 1:
                    return array.end()
        return 0

    def _starts_with_row(self, text: str) -> bool:
        """Whether the first of several objects has columns of its own, unlike a page that only wraps rows."""
        if "}\n{" not in text:
            return False
        try:
            first, _ = records.DECODER.raw_decode(text)
        except (RecursionError, ValueError):
            return True  # a bad row
        names = [name for name, value in _flatten(first).items() if not isinstance(value, list)]
        return any(self._is_known(name) for name in names if name != "status")  # a page has a status too

    def _is_known(self, name: str) -> bool:
        return simplify(name) in self._known


def open_table(source: Source, encoding: str | None = None, names: Iterable[str] = ()) -> Table:
    """`names` are columns to expect besides the usual ones, which helps to find a header below a title."""
    if not isinstance(source, str | os.PathLike | list | tuple):
        source = _to_arrow(source)
    return Table(source, encoding or "utf-8-sig", names)


def file_and_sheet(source: str | os.PathLike[str]) -> tuple[Path, str]:
    """Splits 'shop.xlsx#Reviews', unless a file has that very name."""
    path = Path(source).expanduser()
    if path.exists() or "#" not in path.name:
        return path, ""
    name, _, sheet = path.name.rpartition("#")
    return path.with_name(name), sheet


def _to_arrow(table: Any) -> Any:
    import pyarrow

    try:
        return pyarrow.table(table)
    except (TypeError, ValueError, OverflowError, pyarrow.ArrowException) as error:
        raise InvalidInput(
            f"Cannot read the {type(table).__name__} as a table with one type in each column: {error}"
        ) from None


def _read_memory(table: Any) -> Rows:
    if not isinstance(table, list | tuple):
        return _read_batches(table.to_batches(PREVIEW_ROWS))
    rows = (dict(row) if isinstance(row, Mapping) else BadRow("not a dictionary") for row in table)
    return enumerate(rows, 1)


def _read_batches(batches: Iterable[Any]) -> Rows:
    return enumerate((row for batch in batches for row in batch.to_pylist()), 1)


def _unwrap_all(row: Row, depth: int = 0) -> Row:
    """Feeds converted from XML write each value as `{"label": 5}` or the like."""
    for name, value in row.items():
        if isinstance(value, dict):
            keys = [key for key in value if key != "attributes" and not key.startswith("@")]
            if len(keys) == 1 and keys[0] in WRAPPERS:
                row[name] = value[keys[0]]
            elif not depth:
                _unwrap_all(value, 1)
    return row


def _flatten(row: Row) -> Row:
    """Lift the fields of an object such as `reviewer` to columns such as `reviewer.id`."""
    for name in sorted(NESTED.intersection(row)):
        if isinstance(row[name], dict):
            row.update({f"{name}.{key}": value for key, value in row.pop(name).items()})
    return row
