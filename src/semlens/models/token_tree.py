"""Many continuations of one prefix, packed into a single sequence in which common tokens occur once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class TokenTree:
    """A trie whose nodes are numbered as they are added, so that every parent precedes its children."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self._parents: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, tokens: Sequence[int], node: int = -1) -> int:
        """Follow `tokens` from `node`, or from the root, adding what is new. Returns the last node."""
        for token in tokens:
            if (node, token) not in self._children:
                self._children[node, token] = len(self.tokens)
                self.tokens.append(token)
                self.depths.append(self.depths[node] + 1 if node >= 0 else 0)
                self._parents.append(node)
            node = self._children[node, token]
        return node

    def visible(self, start: int) -> NDArray[np.bool_]:
        """For each node from `start` on, the nodes that it attends to: its ancestors and itself."""
        rows = np.zeros((len(self) - start, len(self)), dtype=bool)
        for row, node in zip(rows, range(start, len(self)), strict=True):
            row[node] = True
            parent = self._parents[node]
            if parent >= start:
                row |= rows[parent - start]
                continue
            while parent >= 0:
                row[parent] = True
                parent = self._parents[parent]
        return rows
