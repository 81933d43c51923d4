"""What every kind of training does before it starts."""

import ctypes
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from accelerate.utils import set_seed
from filelock import Timeout

from rexha_backend.digest import digest
from rexha_backend.errors import InvalidInput, NotReady
from rexha_backend.settings import RuntimeSettings
from rexha_backend.store.targets import data_revision
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


def check_limits(minutes: float | None, max_pairs: int | None) -> None:
    if (minutes is not None and not 0 < minutes < 1e6) or (max_pairs is not None and max_pairs < 1):
        raise InvalidInput("The minutes and the number of pairs must be positive, finite numbers.")


@contextmanager
def only_trainer(workspace: Workspace) -> Iterator[None]:
    try:
        lock = workspace.lock("training").acquire(timeout=0)
    except Timeout:
        raise NotReady("A model of this workspace is already being trained.") from None
    with lock:
        yield


def claim_folder(workspace: Workspace, folder: Path, *options: object) -> None:
    """Empty `folder`, unless a run with the same data, settings and options was interrupted in it."""
    with workspace.store.read() as conn:
        data = data_revision(conn)
    chosen = workspace.settings.model_dump_json(exclude={"threads", "workspace"})
    marker = folder / digest(active_version(workspace).id, chosen, data, str(options))
    if not marker.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        marker.touch()


def prepare_torch(settings: RuntimeSettings) -> None:
    if settings.threads:
        torch.set_num_threads(settings.threads)
    set_seed(settings.seed)
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step's large tensors go back to the kernel, which has to clear them for the next.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    transformers.logging.disable_progress_bar()
