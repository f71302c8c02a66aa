"""HRL-GRG's goals relational graph: for each two kinds, how soon the second came into view while pursuing the first."""

import numpy as np
from scipy.sparse import csgraph

from semlens.navigation.compiling import Array

# An edge's categories are the steps 1 to `SOON`, and last "never".
SOON = 10
_DISCOUNT = 0.99


def edge_weights(counts: Array) -> Array:
    """The expected discount, under a Dirichlet prior of 1 on "never"."""
    return np.asarray(counts[..., :SOON] @ _DISCOUNT ** np.arange(SOON) / (counts.sum(-1) + 1))


class Plans:
    """`scores[goal, kind]` is the largest product of weights on a path from the kind to the goal."""

    def __init__(self, counts: Array) -> None:
        weights = edge_weights(counts)
        with np.errstate(divide="ignore"):
            lengths, self._next = csgraph.dijkstra(1e-6 - np.log(weights.T), return_predecessors=True)
        self.scores = np.exp(-lengths).astype(np.float32)

    def later(self, goals: Array, kinds: Array) -> Array:
        """For each goal and kind, a mask of the kinds that follow it on its path."""
        mask, rows = np.zeros((len(goals), len(self.scores)), bool), np.arange(len(goals))
        while len(rows):
            kinds = self._next[goals[rows], kinds]
            rows, kinds = rows[kinds >= 0], kinds[kinds >= 0]
            mask[rows, kinds] = True
        return mask
