"""Child processes that never outlive their parent."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from rexha_backend.settings import Settings

REXHA = (sys.executable, "-m", "rexha_backend.cli")
# Waits for its input to close, which happens however the parent ends, `kill -9` included.
_TETHER = 'read -r _; kill -9 "-$0" 2>/dev/null; for prefix; do rm -rf "$prefix"*; done'


class Child:
    """A command in its own process group. Paths that start with one of `leftovers` go when it ends."""

    def __init__(
        self,
        command: Sequence[str | Path],
        environment: Mapping[str, str],
        leftovers: Sequence[Path] = (),
        stdout: int = 2,  # a child's chatter belongs on standard error
        stderr: int | None = None,
    ) -> None:
        self.process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, process_group=0
        )
        self._tether = subprocess.Popen(
            ["sh", "-c", _TETHER, str(self.process.pid), *leftovers],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            process_group=0,
        )
        self._members: list[psutil.Process] = []

    def watch(self, name: str) -> None:
        """Count the present descendants with this name as parts that must stay alive."""
        family = psutil.Process(self.process.pid).children(recursive=True)
        self._members = [member for member in family if member.name() == name]

    @property
    def member_pids(self) -> list[int]:
        return [member.pid for member in self._members]

    def intact(self) -> bool:
        try:
            members = all(member.status() != psutil.STATUS_ZOMBIE for member in self._members)
        except psutil.NoSuchProcess:
            return False
        return members and self.process.poll() is None and self._tether.poll() is None

    def stop(self, grace: float) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._tether.communicate()


def environment_for(settings: Settings) -> dict[str, str]:
    """An environment in which a child has these settings and finds this Python."""
    environment = dict(os.environ)
    for name in settings.model_fields_set:
        value = getattr(settings, name)
        value = to_jsonable_python(value.get_secret_value() if isinstance(value, SecretStr) else value)
        environment[f"REXHA_{name.upper()}"] = value if isinstance(value, str) else json.dumps(value)
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return environment
