"""The indoor relation graph, and the belief that it gives on a map.

The log of a goal's weight at a cell is a sum. It has a term for the cell's ground, an edge to the kind that the cell
holds (`on`), edges to the kinds close by (`near`) and to those in the same room (`with`), and a loss for exposure.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from semlens.navigation.agents.mapping import BASE, BLOCKED, CLEAR, EXPOSURE, ITEM, OPAQUE
from semlens.navigation.checkpoints import Checkpoint
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import UNREACHED, spread
from semlens.navigation.rendering import FLOOR, WALL
from semlens.navigation.worlds.kinds import FIXTURES

# Unseen ground is in a closed pocket, beside an obstacle, or else at one of four depths beyond the frontier.
POCKET, UNSEEN_EDGE, UNSEEN = 0, 1, 2
OPEN, EDGE, HIDDEN, WALLED, HELD, GROUNDS = range(6, 12)
# How much of a thing's say is left after each cell, for `near` and `with`.
CARRIED = (0.72, 0.96)
# The exposure at which looking starts to count.
GLANCE = 0.05
# The belief reaches this many cells into the unseen.
_BEYOND = 10
# Tuned: edges hold less in other houses than in those that they were fitted to.
_TRUST = 0.75


class Row(NamedTuple):
    """One goal's part of the graph. `edges` has rows for on, near and with, and a column a kind."""

    ground: Array
    edges: Array
    plainness: float


def row_of(goal: str, names: Sequence[str], known: Checkpoint, knowledge: Any = None) -> Row:
    """Over the kinds `names`. A goal that was never met borrows from the kinds that the knowledge store ties to it."""
    (origin, graph), columns = known, {name: column for column, name in enumerate(known.origin.names)}
    if goal in origin.goals:
        usual = blend = np.equal(origin.goals, goal).astype(float)
        ties = np.zeros(len(names))
    else:
        ties = np.maximum(_ties(goal, origin.goals, knowledge), 0)
        usual = np.full(len(ties), 1 / len(ties))
        blend, ties = (ties + usual) / (ties.sum() + 1), _ties(goal, names, knowledge)
    # It is in the rooms that those kinds are in, and near them.
    edges = np.stack([usual @ graph["edges"][:, 0], usual @ graph["edges"][:, 1], blend @ graph["edges"][:, 2]])
    edges = np.pad(edges, [(0, 0), (0, 1)])[:, [columns.get(name, -1) for name in names]]
    edges[:2] += ties
    return Row(usual @ graph["ground"], (_TRUST * edges).astype(np.float32), float(usual @ graph["plainness"]))


def _ties(goal: str, names: Sequence[str], knowledge: Any) -> Array:
    """How much more the store has between the goal and each kind than that kind's fame explains, at most 1."""
    from semlens.knowledge.sources import load_knowledge
    from semlens.knowledge.store import concept

    store = load_knowledge(knowledge)
    # "Dining table" is also looked up as "table".
    own, *others = ({concept(name), concept(name.rpartition(" ")[2])} for name in (goal, *names))

    def tie(first: str, second: str) -> float:
        return float(
            sum(fact.weight for fact in store.between(first, second)) / (store.degrees([second])[0] + 50) ** 0.5
        )

    weights = [max(tie(first, second) for first in own for second in other) for other in others]
    ties = np.where(np.isin(names, FIXTURES), 0, weights)
    return np.asarray(ties / (abs(ties).max() or 1))


@kernel
def grounds(layers: Array) -> Array:
    """Each cell's ground, or -1 where it is too far into the unseen, or shut off."""
    rows, columns = layers.shape[1:]
    ground, cost = np.full((rows, columns), -1, np.int8), np.zeros((rows, columns), np.uint8)
    edge, count, seen = np.empty(rows * columns, np.int64), 0, layers[EXPOSURE]
    for r in range(1, rows - 1):
        for c in range(1, columns - 1):
            blocked = layers[BLOCKED, r, c] > 0.5
            if layers[BASE, r, c]:
                ground[r, c] = HELD
            elif layers[OPAQUE, r, c] > 0.5:
                ground[r, c] = WALLED
            elif not layers[EXPOSURE, r, c]:
                cost[r, c] = 1
            else:
                ground[r, c] = HIDDEN if not layers[CLEAR, r, c] else EDGE if blocked else OPEN
                if not (seen[r - 1, c] and seen[r + 1, c] and seen[r, c - 1] and seen[r, c + 1]):
                    edge[count], count = r * columns + c, count + 1
    depths, beyond = spread(cost, edge[:count], _BEYOND)
    rim = beyond[depths.ravel()[beyond] == _BEYOND].astype(np.int64)
    ways_out = spread(cost * (depths <= _BEYOND), rim, UNREACHED)[0]
    for cell in beyond[count:]:
        r, c = cell // columns, cell % columns
        ground[r, c] = POCKET if ways_out[r, c] == UNREACHED else UNSEEN + (depths[r, c] - 1) // 3
        if layers[BLOCKED, r, c] > 0.5:
            ground[r, c] = UNSEEN_EDGE
    return ground


@kernel
def sources(layers: Array, weights: Array) -> Array:
    """For each row of `weights`, each kind's weight, shared among the cells that hold it."""
    rows, columns = layers.shape[1:]
    counts, shared = np.zeros(256), np.zeros((len(weights), rows, columns), np.float32)
    for layer in (BASE, ITEM):
        for kind in layers[layer].ravel():
            counts[int(kind)] += 1
    for layer in (BASE, ITEM):
        for r in range(rows):
            for c in range(columns):
                if layers[layer, r, c]:
                    kind = int(layers[layer, r, c])
                    for index in range(len(weights)):
                        shared[index, r, c] += weights[index, kind] / counts[kind]
    for index in range(len(weights)):
        for r in range(rows):
            for c in range(columns):
                if layers[EXPOSURE, r, c] and not layers[BASE, r, c]:
                    shared[index, r, c] += weights[index, WALL if layers[BLOCKED, r, c] > 0.5 else FLOOR] / 50
    return shared


@kernel
def carried(values: Array, layers: Array, share: float) -> Array:
    """Values as they carry along the ways with one bend, fading by cell. Walls stop them."""
    passing = np.where((layers[OPAQUE] > 0.5) & (layers[BASE] == 0), np.float32(0), np.float32(share))
    turned = passing.T.copy()
    first = _down(_down(values, passing).T.copy(), turned).T
    both: Array = first + _down(_down(values.T.copy(), turned).T.copy(), passing)
    return both * np.float32(0.5)


@kernel
def _down(values: Array, passing: Array) -> Array:
    result, running = values.copy(), np.zeros(values.shape[1], np.float32)
    for sweep in range(2):
        running[:] = 0
        for step in range(len(values)):
            row = len(values) - 1 - step if sweep else step
            for column in range(len(running)):
                result[row, column] += running[column] * (passing[row, column] > 0)
                running[column] = (running[column] + values[row, column]) * passing[row, column]
    return result


@kernel
def believed(layers: Array, ground: Array, row: Row) -> Array:
    """A weight for each cell, in proportion to the chance that the goal is there."""
    shared = sources(layers, row.edges[1:])
    weights = carried(shared[0], layers, CARRIED[0]) + carried(shared[1], layers, CARRIED[1])
    for r in range(len(weights)):
        for c in range(weights.shape[1]):
            if ground[r, c] < 0:
                weights[r, c] = 0
            else:
                own = row.ground[ground[r, c]] + (row.edges[0, int(layers[BASE, r, c])] if ground[r, c] == HELD else 0)
                own -= row.plainness * np.log(np.float32(1 + layers[EXPOSURE, r, c] / GLANCE))
                weights[r, c] = np.exp(np.float32(weights[r, c] + own))
    return weights
