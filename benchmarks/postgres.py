"""A throwaway PostgreSQL server on loopback, or on an address of a private network namespace."""

import itertools
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from benchmarks.services import free_port


def find_initdb() -> str | Path | None:
    return shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)


@contextmanager
def run_postgres(host: str = "127.0.0.1") -> Iterator[Callable[[], str]]:
    """Gives a function that creates a database and returns its URL."""
    initdb = find_initdb()
    if not initdb:
        raise FileNotFoundError("PostgreSQL is not installed.")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with TemporaryDirectory() as folder:
        port = free_port()
        if user:
            shutil.chown(folder, user)

        def call(program: str, *arguments: str) -> None:
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "rexha", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        Path(folder, "data/pg_hba.conf").write_text("host all all samenet trust\n")
        call("pg_ctl", "start", "-l", "log", "-o", f"-h {host} -p {port} -k {folder} -c fsync=off")
        server, numbers = f"postgresql://rexha@{host}:{port}", itertools.count()

        def create_database() -> str:
            name = f"test_{next(numbers)}"
            with psycopg.connect(f"{server}/postgres", autocommit=True) as conn:
                conn.execute(f"CREATE DATABASE {name}")
            return f"{server}/{name}"

        try:
            yield create_database
        finally:
            call("pg_ctl", "stop", "-m", "immediate")
