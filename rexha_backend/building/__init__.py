"""Everything derived from the store: readings, profiles, vectors, the index and the graph."""

from rexha_backend.building.holdout import hold_out
from rexha_backend.building.pipeline import build
from rexha_backend.building.report import BuildReport
from rexha_backend.building.snapshots import snapshot

__all__ = ["BuildReport", "build", "hold_out", "snapshot"]
