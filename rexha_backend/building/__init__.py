"""Everything derived from the store: readings, profiles, vectors, the index and the graph."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rexha_backend.building.holdout import hold_out
    from rexha_backend.building.pipeline import build
    from rexha_backend.building.report import BuildReport
    from rexha_backend.building.snapshots import snapshot

__all__ = ["BuildReport", "build", "hold_out", "snapshot"]
_MODULES = {"BuildReport": "report", "build": "pipeline", "hold_out": "holdout", "snapshot": "snapshots"}


def __getattr__(name: str) -> object:
    # Imported on first use: Triton's stages need only `readings`, and pymilvus would double their start.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
