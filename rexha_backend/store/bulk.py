"""Plain SQL for bulk loads, where SQLAlchemy's work on each parameter would cost more than the database's."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Table

from rexha_backend.store.database import batched


def run_for_each(conn: Connection, sql: str, part: str, values: Sequence[object]) -> list[Any]:
    """The rows of `sql`, in which `{}` stands for a copy of `part`, such as "(?, 0)", for each value."""
    part = part.replace("?", _placeholder(conn))
    results: list[Any] = []
    for batch in batched(values, 500):
        results += conn.exec_driver_sql(sql.format(",".join([part] * len(batch))), tuple(batch)).all()
    return results


def insert_tuples(
    conn: Connection, table: Table, columns: Sequence[str], rows: list[tuple[Any, ...]], clause: str = ""
) -> None:
    if rows:
        marks = ", ".join([_placeholder(conn)] * len(columns))
        sql = f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({marks}) {clause}"
        conn.exec_driver_sql(sql, rows)


def _placeholder(conn: Connection) -> str:
    return "?" if conn.dialect.paramstyle == "qmark" else "%s"
