"""Starting the real Triton server on a model repository."""

import logging
import os
import re
import secrets
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from rexha_backend.errors import InvalidInput, RexhaError
from rexha_backend.processes.children import Child, environment_for
from rexha_backend.store.database import Store, get_meta, set_meta
from rexha_backend.triton import SCRATCH_PREFIX, private
from rexha_backend.triton.pools import CLEAR_SECONDS, clear_pools
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace
from rexha_client.triton import KEY_NAME

USUAL_PORT = 8001
STUB = "triton_python_backend_stub"
_PUBLIC = ["inference", "metadata", "model-config", "statistics"]
# These write files or map memory, so they need the secret even where inference is open.
_PRIVATE = ["logging", "model-repository", "shared-memory", "trace"]
# What Triton says on every run without a GPU.
_HARMLESS = re.compile(r"CudaDriverHelper has not been|CUDA driver version is insufficient|^Signal \(15\)")

log = logging.getLogger(__name__)


def triton_installed() -> bool:
    return find_spec("pytriton") is not None


def built_in_repository() -> Path:
    packaged = Path(__file__).parent / "model_repository"
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "model_repository"


def triton_secret(store: Store) -> str:
    """What Triton's restricted protocols ask for. It is made on first use."""
    with store.read() as conn:
        secret = get_meta(conn, "triton_secret")
    if secret is None:
        with store.write() as conn:
            secret = get_meta(conn, "triton_secret", secrets.token_hex(24))
            set_meta(conn, "triton_secret", secret)
    return secret


def start_triton(workspace: Workspace, host: str, port: int, restricted: bool, *leftovers: Path) -> Child:
    """Start the server without waiting for it. With `restricted`, inference needs the secret too."""
    settings = workspace.settings
    repository = settings.model_repository or built_in_repository()
    if not (repository / "rexha" / "config.pbtxt").is_file():
        raise InvalidInput(f"{repository} is not a model repository with the `rexha` ensemble.")
    protocols = ",".join(_PRIVATE + _PUBLIC if restricted else _PRIVATE)
    scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX))
    command = [
        *(sys.executable, "-I", private.__file__),
        *([str(settings.triton_binary)] if settings.triton_binary else _bundled(scratch)),
        f"--model-repository={repository.absolute()}",
        f"--grpc-address={host}",
        f"--grpc-port={port}",
        f"--grpc-restricted-protocol={protocols}:{KEY_NAME}={triton_secret(workspace.store)}",
        f"--backend-config=python,shm-region-prefix-name={scratch.name}-",
        "--allow-http=false",
        "--allow-metrics=false",
        "--disable-auto-complete-config",
        "--log-info=false",
        "--log-warning=false",
    ]
    environment = environment_for(settings)
    environment["LD_LIBRARY_PATH"] = library_path(os.environ.get("LD_LIBRARY_PATH", ""))
    leftovers += (scratch, Path("/dev/shm", f"{scratch.name}-"))
    child = Child(command, environment, leftovers, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    threading.Thread(target=_relay, args=[child.process.stdout], daemon=True).start()
    return child


def library_path(inherited: str) -> str:
    """With this Python's libraries, or the stubs would load the system's libpython.

    They come last: they may be the system's, whose libcuda must not hide an image's compatibility layer.
    """
    return os.pathsep.join(filter(None, [inherited, sysconfig.get_config_var("LIBDIR")]))


def _relay(output: IO[bytes]) -> None:
    """Bring Triton's lines into the log. The stages' own are JSON already."""
    with output:
        for line in (raw.decode(errors="replace").rstrip() for raw in output):
            if line.startswith('{"time"'):
                print(line, file=sys.stderr, flush=True)
            elif line:
                log.log(logging.DEBUG if _HARMLESS.search(line) else logging.WARNING, "%s", line)


def run_alone(workspace: Workspace) -> None:
    """Triton without the API, always restricted. It exits when a stage dies, for the container's restart."""
    active_version(workspace)
    settings, stop = workspace.settings, threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    child = start_triton(workspace, settings.host, settings.triton_port or USUAL_PORT, restricted=True)
    try:
        while not stop.wait(CLEAR_SECONDS):
            if not child.intact():
                raise RexhaError("Triton, or one of its stages, has died.")
            child.watch(STUB)
            clear_pools(child.member_pids)
    finally:
        child.stop(grace=30 if stop.is_set() else 0)


def _bundled(backends: Path) -> list[str]:
    """The server inside nvidia-pytriton, with its Python backend laid out for this Python."""
    spec = find_spec("pytriton")
    if spec is None or spec.origin is None:
        raise InvalidInput("Triton is not installed: install rexha with the `triton` extra, on Linux.")
    root = Path(spec.origin).parent / "tritonserver"
    (backends / "python").mkdir()
    for file in (
        root / "backends/python/libtriton_python.so",
        root / "backends/python/triton_python_backend_utils.py",
        root / f"python_backend_stubs/3.{sys.version_info.minor}" / STUB,
    ):
        (backends / "python" / file.name).symlink_to(file)  # a copy would lose its relative search paths
    return [str(root / "bin/tritonserver"), f"--backend-directory={backends}"]
