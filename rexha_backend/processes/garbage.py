"""Keeps Python's garbage collector from stalling calls that have deadlines."""

import gc

# A full collection walks every cached text or profile, for some 50 ms, and finds little. Python's is 10.
COLLECTIONS_PER_FULL = 500


def collect_seldom() -> None:
    """Call once the process has started up."""
    gc.freeze()  # otherwise each full collection walks every imported module too
    gc.set_threshold(*gc.get_threshold()[:2], COLLECTIONS_PER_FULL)
