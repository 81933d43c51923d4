"""Embeddings that reached a CSV file by being printed."""

import numpy as np
import pytest

from rexha_backend.errors import InvalidInput
from rexha_backend.graph.supplied import read_embeddings
from rexha_backend.ingest import ingest

VECTOR = np.array([1, -0.25, 1e-5] * 10, np.float32)


def read(workspace, cell):
    ingest(workspace, [{"user": "ann", "item": "tent"}])
    embeddings, _ = read_embeddings(workspace.store, [{"kind": "item", "id": "tent", "embedding": cell}])
    return embeddings.items.vectors[0]


@pytest.mark.parametrize("cell", [str(VECTOR), repr(VECTOR), str(list(VECTOR)), str(VECTOR.tolist())])
def test_printed_vectors_are_read(workspace, cell):
    assert read(workspace, cell) == pytest.approx(VECTOR)


@pytest.mark.parametrize(
    ("cell", "cause"), [(str(np.ones(2000)), "cut short"), ("[0,5 0,25]", "list of"), ("0,5", "list of")]
)
def test_what_printing_damaged_is_refused(workspace, cell, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(workspace, cell)
