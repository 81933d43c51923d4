"""Text in a spreadsheet's cells, which must stay text."""

import json
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def inert(value: Any) -> Any:
    """A cell that no spreadsheet runs as a formula."""
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _could_run(value):
        return "'" + value
    return value


def as_written(cell: str) -> str:
    """Undoes `inert`, whose mark some spreadsheets save and others drop."""
    return cell[1:] if cell.startswith("'") and _could_run(cell[1:]) else cell


def _could_run(text: str) -> bool:
    return text.lstrip().startswith(_FORMULA_STARTS) or text[:1] in ("\t", "\r", "\n")
