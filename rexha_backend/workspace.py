"""The data folder, with the settings and store that go with it."""

import os
import stat
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from filelock import FileLock

from rexha_backend.settings import Settings, load_settings
from rexha_backend.store.database import Store

Activity = Literal["training", "evaluation", "build"]


def private_file(path: Path) -> Path:
    """`path`, created for its owner alone unless it exists."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    return path


class Workspace:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.path: Path = self.settings.workspace.expanduser().resolve()

    @property
    def exists(self) -> bool:
        """Whether there may be data. A command that only looks checks this, because `store` creates one."""
        return bool(self.settings.database_url) or (self.path / "store.sqlite").exists()

    @property
    def erasures_file(self) -> Path:
        chosen = self.settings.erasures_file
        return chosen.expanduser().resolve() if chosen else self.path / "erasures.jsonl"

    def lock(self, activity: Activity) -> FileLock:
        """Held for as long as that runs. A purge waits for all three."""
        return FileLock(self.path / f"{activity}.lock")

    @cached_property
    def store(self) -> Store:
        """The system of record, created or migrated on first use."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder made beforehand is usually open to all. One opened to a group alone was meant so.
        mode = self.path.stat().st_mode
        if mode & stat.S_IRWXO and not mode & stat.S_ISVTX:  # a sticky one, like /tmp, is everybody's
            with suppress(OSError):  # it is read-only, or somebody else's
                self.path.chmod(mode & stat.S_IRWXU)
        url = self.settings.database_url
        return Store(url.get_secret_value() if url else self.path / "store.sqlite")
