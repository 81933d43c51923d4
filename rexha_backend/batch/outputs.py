"""The formats of a batch's output."""

import csv
import json
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from rexha_backend.cells import inert
from rexha_backend.errors import InvalidInput
from rexha_backend.types import Explanation

Windows = Iterable[list[dict[str, Any]]]
_FIRST = ["row", "user_id", "item_id", "text", "error"]
COLUMNS = list(dict.fromkeys([*_FIRST, *Explanation.model_fields]))


def writer_for(output: Path) -> Callable[[Path, Windows], None]:
    writers = {".jsonl": _write_lines, ".csv": _write_csv, ".parquet": _write_parquet}
    if output.suffix.lower() not in writers or output.is_dir():
        raise InvalidInput(f"The output must be a file whose name ends in {', '.join(writers)}.")
    return writers[output.suffix.lower()]


def _write_lines(path: Path, windows: Windows) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(
            json.dumps(record, ensure_ascii=False) + "\n" for record in chain.from_iterable(windows)
        )


def _write_csv(path: Path, windows: Windows) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8
        # Quoted throughout, so that a spreadsheet that splits on semicolons cannot start a cell mid-text.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        writer.writerows(
            [inert(record.get(name)) for name in COLUMNS] for record in chain.from_iterable(windows)
        )


def _write_parquet(path: Path, windows: Windows) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    text, indexes = pa.string(), pa.list_(pa.int32())
    count = pa.int32()
    types = {
        "row": pa.int64(),
        "predicted_rating": pa.float64(),
        "personalised": pa.bool_(),
        "provisional": pa.bool_(),
        "claims": pa.list_(pa.struct({"about": text, "text": text, "evidence": indexes})),
        "evidence": pa.list_(
            pa.struct(
                {"kind": text, "id": text, "item_id": text, "quote": text}
                | {"rating": pa.float64(), "time": pa.float64(), "start": count, "end": count}
            )
        ),
        "caveats": pa.list_(
            pa.struct(
                {"aspect": text, "text": text, "reviews": count, "of_reviews": count, "evidence": indexes}
            )
        ),
        "reasons": pa.list_(
            pa.struct(
                {"highlight_id": text, "label": text, "polarity": text, "kind": text, "why": pa.list_(text)}
            )
        ),
    }
    schema = pa.schema([(name, types.get(name, text)) for name in COLUMNS])
    with ParquetWriter(path, schema) as writer:
        for window in windows:
            writer.write_table(pa.Table.from_pylist(window, schema))
