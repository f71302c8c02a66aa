"""The way back through the result of `spread`."""

import numpy as np

from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import AHEAD


@kernel
def directions(total: Array, row: int, column: int) -> Array:
    """The heading of each step of a cheapest way from the source to a cell. It bends as seldom as it can."""
    steps, last = [], 0
    while total[row, column] > 0:
        best = last
        for heading in range(4):
            before = total[row - AHEAD[heading, 0], column - AHEAD[heading, 1]]
            if before < total[row - AHEAD[best, 0], column - AHEAD[best, 1]]:
                best = heading
        steps.append(best)
        row, column, last = row - AHEAD[best, 0], column - AHEAD[best, 1], best
    return np.array(steps[::-1], np.int64)
