"""Tells whether anyone has committed to a SQLite store, for much less than a query costs."""

import sqlite3
import threading

from sqlalchemy import Engine, PoolProxiedConnection


class Commits:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        # Kept out of the pool, because SQLite leaves a connection's own commits out of its count.
        self._watcher: PoolProxiedConnection | None = None
        self._watchers = 0  # each counts from its own start

    def mark(self) -> tuple[int, int] | None:
        """The same value twice means that no process has committed in between. None if it cannot be told."""
        if self._engine.dialect.name != "sqlite":
            return None
        with self._lock:
            try:
                if self._watcher is None:
                    self._watcher = self._engine.raw_connection()
                    self._watchers += 1
                cursor = self._watcher.cursor()
                cursor.execute("PRAGMA data_version")
                return self._watchers, cursor.fetchall()[0][0]
            except sqlite3.Error:  # the read that follows reports it
                return None

    def close(self) -> None:
        with self._lock:
            if self._watcher:
                self._watcher.close()
            self._watcher = None
