"""The language model: one contract, and the engines behind it."""

from pathlib import Path
from typing import TYPE_CHECKING

from rexha_backend.llm.contract import Generator

if TYPE_CHECKING:
    from rexha_backend.settings import RuntimeSettings


def open_generator(model: str | Path, settings: "RuntimeSettings") -> Generator:
    """`settings.engine` running a LLaMA-family hub id or folder."""
    from rexha_backend.llm.repeats import OncePerRequest
    from rexha_backend.llm.scheduler import Scheduler

    if settings.engine == "numba":
        from rexha_backend.llm.numba_engine import NumbaEngine

        return OncePerRequest(Scheduler(*NumbaEngine(model, settings).lanes()))

    from rexha_backend.hub import model_folder
    from rexha_backend.llm.torch_engine import TorchEngine

    engine = TorchEngine.load(model_folder(model), settings.threads, settings.gpu_cache_share)
    return OncePerRequest(Scheduler(engine))
