"""Clusters of similar vectors, each a partition of a large Milvus Lite collection.

Whatever its index, Lite visits every row of the searched partitions in Python. So a search stays
quick only by naming few of them.
"""

import warnings

import numpy as np

WHOLE_ROWS = 50_000  # up to here, a collection is one partition and searches are exact
CELL_ROWS = 1000
MAX_CELLS = 1000
PROBES = 4
SAMPLES_PER_CELL = 40


def count_cells(rows: int) -> int:
    return min(rows // CELL_ROWS, MAX_CELLS) if rows > WHOLE_ROWS else 0


def fit_centres(sample: np.ndarray, cells: int, seed: int) -> np.ndarray:
    """[cells, dimensions], by k-means. A query's product with a centre is its mean score in that cell."""
    from scipy.cluster.vq import kmeans2

    with warnings.catch_warnings(action="ignore"):  # of empty cells, which are harmless
        centres, _ = kmeans2(sample, cells, minit="points", seed=seed)
    return centres


def assign(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The cell of each point, by cosine."""
    return (points @ centres.T / np.linalg.norm(centres, axis=1)).argmax(axis=1)


def partition(cell: int) -> str:
    return f"cell_{cell}"


def nearest_partitions(centres: np.ndarray, query: np.ndarray) -> tuple[str, ...]:
    return tuple(map(partition, np.sort(np.argsort(centres @ query)[-PROBES:])))
