"""Transactions on the system of record, which behave alike on SQLite and PostgreSQL."""

import hmac
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, Table, bindparam, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.settings import TextSettings
from rexha_backend.store import migrations
from rexha_backend.store.commits import Commits
from rexha_backend.store.families import HEADS_FAMILY
from rexha_backend.store.schema import items, meta, reviews, users

T = TypeVar("T")

WRITE_WAIT_SECONDS = 600  # a large ingest is one transaction, and other writers queue behind it
WRITER_LOCK = 0x7265786861  # "rexha", as a PostgreSQL advisory lock
# Both ends give up on a silent network after 30 s. TCP alone takes up to two hours, during which a call
# would hang, and a writer that is cut off would keep the lock from all others.
CLIENT_PATIENCE = {
    "connect_timeout": "30",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
SERVER_PATIENCE = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_user_timeout = 30000"
)
NAMELESS = "sqlite:///file:?uri=true"  # a file for one connection, which not even a kill leaves behind
HASHED = "email-"  # begins the stored form of an address
EMAIL = re.compile(r"[^@\s<>(),;:\"]{1,64}@[^@\s<>(),;:\"]{1,255}\.[^\W\d_]{2,63}")
_META = select(meta.c.value).where(meta.c.name == bindparam("name"))  # built once: every request runs it

BEFORE_COMMIT: ContextVar[Callable[[], None]] = ContextVar("before_commit", default=lambda: None)
"""Runs last in each write, while other writers still wait. If it raises, the write is undone."""


class Store:
    """Opens a SQLite file or a database URL, creating or upgrading its tables."""

    def __init__(self, location: str | Path) -> None:
        self.engine = _open_engine(location)
        self._commits = Commits(self.engine)
        self._latest: dict[object, tuple[object, Any]] = {}
        try:
            with self.read() as conn:
                current = migrations.is_current(conn)
        except DatabaseError as error:
            raise Unavailable(f"Cannot open the store: {error.orig}") from None
        if not current:
            with self.write() as conn:
                migrations.upgrade(conn)

    def read(self) -> AbstractContextManager[Connection]:
        """A consistent snapshot, which neither waits for writers nor holds them up."""
        return self._transaction("BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def latest(self, read: Callable[[Connection], T]) -> T:
        """What `read` gives now, for a small value that is asked for with every pair.

        On SQLite it is read again only after a commit. Pass the same function each time.
        """
        mark = self._commits.mark()  # first, so that a commit during the read is noticed next time
        read_at, value = self._latest.get(read, (None, None))
        if mark is None or mark != read_at:
            with self.read() as conn:
                value = read(conn)
            self._latest[read] = mark, value
        return value

    @contextmanager
    def write_in_bulk(self) -> Iterator[Connection]:
        """`write`, with room in SQLite's cache for the indexes of a few million rows."""
        with self.write() as conn:
            if conn.dialect.name == "sqlite":
                conn.exec_driver_sql("PRAGMA cache_size=-300000")
                conn.detach()  # closed afterwards, which frees the cache
            yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits unless its block raises. Writers take turns, so never nest two."""
        with self._transaction("BEGIN IMMEDIATE", f"SELECT pg_advisory_xact_lock({WRITER_LOCK})") as conn:
            yield conn
            BEFORE_COMMIT.get()()

    @contextmanager
    def _transaction(self, on_sqlite: str, on_postgresql: str) -> Iterator[Connection]:
        with reporting_outages(), self.engine.begin() as conn:
            conn.exec_driver_sql(on_sqlite if conn.dialect.name == "sqlite" else on_postgresql)
            yield conn

    def user_key(self, conn: Connection, user_id: str) -> int | None:
        """The key of a user named by id or by e-mail address."""
        if "\0" in user_id:
            return None
        return conn.scalar(select(users.c.key).where(users.c.id == stored_user_id(conn, user_id)))

    def totals(self) -> dict[str, int]:
        with self.read() as conn:
            return count_totals(conn)

    def is_damaged(self) -> bool:
        """Only a SQLite file is checked."""
        with self.read() as conn:
            return (
                conn.dialect.name == "sqlite"
                and conn.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok"
            )

    def rewrite_file(self) -> bool:
        """SQLite zeroes the rows that it deletes, but not the copies that moving them between pages left.

        False if a long read keeps the log from being emptied.
        """
        if self.engine.dialect.name != "sqlite":
            return True
        with reporting_outages(), self.engine.connect() as conn:
            conn.exec_driver_sql("VACUUM")
            # Waiting for a reader holds up every writer, so it is better to come back later.
            conn.detach()
            conn.exec_driver_sql("PRAGMA busy_timeout=5000")
            return not conn.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    def close(self) -> None:
        self._commits.close()
        self.engine.dispose()


@contextmanager
def reporting_outages() -> Iterator[None]:
    """Such as a full disk, or a database server that is down."""
    try:
        yield
    except OperationalError as error:
        raise Unavailable(f"The store is unavailable: {error.orig}") from error


@contextmanager
def read_unchanged(file: Path) -> Iterator[Connection]:
    """Read a closed store under this release's schema, and write nothing to it or beside it."""
    with closing(sqlite3.connect("")) as copy:  # a file without a name, which not even a kill leaves behind
        try:
            with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as original:
                original.backup(copy)
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot open the store: {error}") from None
        with create_engine("sqlite://", creator=lambda: copy, hide_parameters=True).begin() as conn:
            if not migrations.is_current(conn):
                migrations.upgrade(conn)
            yield conn


def _open_engine(location: str | Path) -> Engine:
    try:
        url = _sqlite_url(location) if isinstance(location, Path) else make_url(location)
    except (ArgumentError, ValueError):
        raise InvalidInput("database_url should look like postgresql://USER:PASSWORD@HOST/NAME.") from None
    backend = url.get_backend_name()
    # Parameters hold reviews, which must stay out of error messages and logs.
    options = {"hide_parameters": True, "max_overflow": 60}
    if backend == "sqlite":
        engine = create_engine(url, connect_args={"timeout": WRITE_WAIT_SECONDS}, **options)
        event.listen(engine, "connect", partial(_configure_sqlite, writable=url.query.get("mode") != "ro"))
        return engine
    if backend not in ("postgresql", "postgres"):
        raise InvalidInput(f"database_url names {backend}, but the store runs on SQLite or PostgreSQL.")
    try:
        url = url.set(drivername="postgresql+psycopg", query=CLIENT_PATIENCE | dict(url.query))
        engine = create_engine(url, pool_pre_ping=True, **options)
    except ImportError:
        raise InvalidInput("PostgreSQL needs its driver: install rexha with the `postgres` extra.") from None
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_postgresql(connection: Any, _record: object) -> None:
    connection.execute(SERVER_PATIENCE)
    connection.commit()


def _sqlite_url(file: Path) -> URL:
    if not file.exists() or (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
        return URL.create("sqlite", database=str(file))
    # Even a reader must create the log's index, unless a log is there already or it is told to expect none.
    immutable = "0" if Path(f"{file}-wal").exists() else "1"
    query = {"uri": "true", "mode": "ro", "immutable": immutable}
    return URL.create("sqlite", database=file.absolute().as_uri(), query=query)


def _configure_sqlite(connection: sqlite3.Connection, _record: object, writable: bool) -> None:
    connection.isolation_level = None  # the driver's own BEGIN would skip reads and DDL
    if writable:
        connection.executescript("PRAGMA journal_mode=WAL")
    connection.executescript(
        "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON; "
        "PRAGMA cache_size=-32768; PRAGMA journal_size_limit=67108864"
    )


def hash_email(secret: str, address: str) -> str:
    """The id under which the owner of an e-mail address is stored."""
    return HASHED + hmac.digest(secret.encode(), address.strip().lower().encode(), "sha256").hex()[:24]


def stored_user_id(conn: Connection, user_id: str) -> str:
    """A caller's user id as the store spells it, which differs for an e-mail address."""
    user_id = user_id.replace("\0", "\ufffd")  # PostgreSQL's text cannot hold it
    return hash_email(get_meta(conn, "secret"), user_id) if EMAIL.fullmatch(user_id.strip()) else user_id


def batched(values: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Lists short enough for one `IN (...)` or one bulk insert."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def upsert(conn: Connection, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
    """Insert rows, or update the columns that they give. Rows match by primary key, else by `id`."""
    insert = (sqlite if conn.dialect.name == "sqlite" else postgresql).insert(table)
    for batch in batched(rows):
        keys = table.primary_key.columns.keys()
        if not all(key in batch[0] for key in keys):
            keys = ["id"]
        changes = {name: insert.excluded[name] for name in batch[0] if name not in keys}
        if changes:
            conn.execute(insert.on_conflict_do_update(index_elements=keys, set_=changes), batch)
        else:
            conn.execute(insert.on_conflict_do_nothing(index_elements=keys), batch)


def stream_rows(conn: Connection, table: Table, *conditions: Any) -> Iterator[dict[str, Any]]:
    """In constant memory, and in an order that another store's foreign keys accept."""
    query = select(table).where(*conditions).execution_options(yield_per=1000)
    if table is items:
        query = query.order_by(~HEADS_FAMILY)
    return map(dict, conn.execute(query).mappings())


def get_meta(conn: Connection, name: str, default: Any = None) -> Any:
    value = conn.scalar(_META, {"name": name})
    return default if value is None else value


def set_meta(conn: Connection, name: str, value: Any) -> None:
    upsert(conn, meta, [{"name": name, "value": value}])


def count_totals(conn: Connection) -> dict[str, int]:
    return {t.name: conn.scalar(select(func.count()).select_from(t)) or 0 for t in (reviews, users, items)}


def rating_scale(conn: Connection, settings: TextSettings) -> tuple[float, float]:
    """The worst and best rating: the setting, else the scale that ingest found, else 1 to 5."""
    worst, best = settings.rating_scale or get_meta(conn, "rating_scale", (1, 5))
    return float(worst), float(best)
