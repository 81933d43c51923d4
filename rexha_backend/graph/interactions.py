"""Who has reviewed, rated or bought what."""

from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

if TYPE_CHECKING:
    from rexha_backend.store import Connection

Keys = NDArray[np.int64]


@dataclass(frozen=True)
class Interactions:
    """Edge n joins `user_keys[n]` to `item_keys[n]`. A repeated edge counts once."""

    user_keys: Keys
    item_keys: Keys

    def __len__(self) -> int:
        return len(self.user_keys)

    def matrix(self, users: Keys, items: Keys) -> csr_array:
        """Ones at the edges, [users, items], for sorted keys. Edges with any other end are left out."""
        rows, columns = find_rows(users, self.user_keys), find_rows(items, self.item_keys)
        known = (rows >= 0) & (columns >= 0)
        ones = np.ones(known.sum(), np.float32)
        edges = csr_array((ones, (rows[known], columns[known])), shape=(len(users), len(items)))
        edges.data[:] = 1
        return edges


def find_rows(keys: Keys, wanted: Keys) -> Keys:
    """The position of each wanted key among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[rows] == wanted, rows, -1)


def load_interactions(conn: "Connection") -> Interactions:
    """The store's distinct edges, in order. A variant's edges are its parent's."""
    # Imported here so that the rest of the package runs on a GPU host that has no database library.
    from rexha_backend.store.interactions import edges

    ends = np.fromiter(chain.from_iterable(edges(conn)), np.int64).reshape(-1, 2)
    return Interactions(ends[:, 0].copy(), ends[:, 1].copy())
