"""DQN's update as compiled loops, for a CPU. There torch spends two thirds of a step between the matrix products of
so small a network. A test holds the result equal to torch's."""

from typing import Any

import numpy as np
import torch

from semlens.navigation.compiling import Array, kernel
from semlens.navigation.learners.networks import Values

type Arrays = tuple[Array, ...]
# A bias follows its weight. A network without a goal has empty arrays for the last two.
_NAMES = [f"{layer}.{part}" for layer in ("cells", "ground", "joined", "head") for part in ("weight", "bias")]
_NAMES += ["present.weight", "goal.weight"]
CELLS, GROUND, JOINED, HEAD, PRESENT, GOAL = 0, 2, 4, 6, 8, 9
_ZERO = np.float32(0)


class CompiledValues:
    """It shares its memory with the networks and with their Adam."""

    def __init__(self, values: Values, adam: torch.optim.Optimizer) -> None:
        weights = dict(values.online.named_parameters())
        for own in weights.values():
            fresh = {"step": torch.zeros(()), "exp_avg": torch.zeros_like(own), "exp_avg_sq": torch.zeros_like(own)}
            adam.state.setdefault(own, fresh)
        self._online, self._target = _arrays(weights), _arrays(dict(values.target.named_parameters()))
        self._adam = [_arrays({name: adam.state[own][part] for name, own in weights.items()}) for part in fresh]
        self._gradient = tuple(map(np.zeros_like, self._online))

    def logits(self, seen: Any) -> Array:
        return _forward(self._online, _inputs(*seen))[-1]

    def update(self, now: Any, last: Any, discount: float, gap: float, rate: float) -> float:
        """Returns the loss."""
        first, later = (_inputs(*map(own.array, ("kinds", "ground", "goal", "near", "valid"))) for own in (now, last))
        best = _forward(self._online, later)[-1].argmax(1)
        onward = _forward(self._target, later)[-1][np.arange(len(best)), best]
        outcome = (now.array("action"), onward, last.waited.numpy(), last.won.numpy())
        loss = _backward(self._online, self._gradient, first, *outcome, discount, gap)
        _adam(self._online, self._gradient, rate, *self._adam)
        return loss


def _arrays(named: dict[str, Any]) -> Arrays:
    nothing = torch.zeros(0, 0)
    return tuple(np.atleast_2d(named.get(name, nothing).detach().numpy()) for name in _NAMES)


@kernel
def _inputs(kinds: Array, ground: Array, goals: Array, near: Array, valid: Array) -> Arrays:
    """Most masks are empty, and those share the first row of `masks`. `rows` says which row each step has."""
    masks, rows, used = np.zeros((len(kinds) + 1, kinds.shape[1]), np.float32), np.zeros(len(kinds), np.int64), 1
    scaled, present = np.empty(kinds.shape, np.float32), np.empty(near.shape, np.float32)
    for step in range(len(kinds)):
        goal, shown = np.uint8(goals[step]), 0
        for cell in range(kinds.shape[1]):
            shown += kinds[step, cell] == goal
            scaled[step, cell] = np.float32(ground[step, cell]) * np.float32(1 / 64) - np.float32(2)
        for kind in range(near.shape[1]):
            present[step, kind] = 2 * (near[step, kind] | valid[step, kind])
        if shown:
            for cell in range(kinds.shape[1]):
                masks[used, cell] = kinds[step, cell] == goal
            rows[step], used = used, used + 1
    return masks[:used], rows, scaled, present, goals


@kernel
def _activate(sums: Array, bias: Array) -> Array:
    for row in range(len(sums)):
        for unit in range(sums.shape[1]):
            sums[row, unit] = max(sums[row, unit] + bias[0, unit], _ZERO)
    return sums


@kernel
def _gate(slopes: Array, outputs: Array) -> Array:
    for row in range(len(slopes)):
        for unit in range(slopes.shape[1]):
            slopes[row, unit] = slopes[row, unit] if outputs[row, unit] > 0 else _ZERO
    return slopes


@kernel
def _add(into: Array, rows: Array, source: Array, source_rows: Array) -> Array:
    for step in range(len(rows)):
        target, own = into[rows[step]], source[source_rows[step]]
        for unit in range(len(own)):
            target[unit] += own[unit]
    return into


@kernel
def _block(joined: Array, part: int) -> Array:
    """The weights that join the cells' layer (0), the ground's (1) or the goal's (2)."""
    block = np.empty((len(joined), len(joined)), np.float32)
    for row in range(len(joined)):
        source = joined[row, part * len(joined) :]
        for unit in range(len(joined)):
            block[row, unit] = source[unit]
    return block


@kernel
def _forward(weights: Arrays, inputs: Arrays) -> Arrays:
    """Each hidden layer, and last the logits."""
    (masks, rows, scaled, present, goals), joining = inputs, weights[JOINED]
    steps, goal = np.arange(len(rows)), np.maximum(weights[GOAL], _ZERO)
    cells, ground = _activate(masks @ weights[CELLS].T, weights[CELLS + 1]), scaled @ weights[GROUND].T
    if len(goal):
        _add(ground, steps, present @ weights[PRESENT].T, steps)
    joined = _activate(ground, weights[GROUND + 1]) @ _block(joining, 1).T
    _add(joined, steps, cells @ _block(joining, 0).T, rows)
    if len(goal):
        _add(joined, steps, goal @ _block(joining, 2).T, goals)
    return cells, ground, goal, joined, _activate(joined, weights[JOINED + 1]) @ weights[HEAD].T + weights[HEAD + 1]


@kernel
def _layer(gradient: Arrays, layer: int, slopes: Array, inputs: Array) -> None:
    np.dot(slopes.T, inputs, gradient[layer])
    np.dot(np.ones((1, len(slopes)), np.float32), slopes, gradient[layer + 1])


@kernel
def _unjoin(weights: Arrays, gradient: Arrays, part: int, slopes: Array, layer: Array) -> Array:
    """Fill in the gradient of one block, and return the slopes of its layer."""
    block = slopes.T @ layer
    for row in range(len(block)):
        target = gradient[JOINED][row, part * len(block) :]
        for unit in range(len(block)):
            target[unit] = block[row, unit]
    return _gate(slopes @ _block(weights[JOINED], part), layer)


@kernel
def _backward(
    weights: Arrays, gradient: Arrays, inputs: Arrays,
    actions: Array, onward: Array, waited: Array, won: Array, discount: float, gap: float,
) -> float:  # fmt: skip
    (masks, rows, scaled, present, goals), (cells, ground, goal, joined, logits) = inputs, _forward(weights, inputs)
    slopes, loss, steps = np.zeros_like(logits), 0.0, np.arange(len(rows))
    for step in steps:
        own, best = np.float64(logits[step, actions[step]]), np.float64(logits[step].max())
        value, top = 1 / (1 + np.exp(-own)), 1 / (1 + np.exp(-best))
        target = discount ** waited[step] * (value / top) ** gap / (1 if won[step] else 1 + np.exp(-onward[step]))
        slopes[step, actions[step]] = (value - target) / len(steps)
        loss += (1 - target) * own - np.log(value)
    _layer(gradient, HEAD, slopes, joined)
    slopes = _gate(slopes @ weights[HEAD], joined)
    np.dot(np.ones((1, len(slopes)), np.float32), slopes, gradient[JOINED + 1])
    by_mask = _unjoin(weights, gradient, 0, _add(np.zeros_like(cells), rows, slopes, steps), cells)
    by_step = _unjoin(weights, gradient, 1, slopes, ground)
    _layer(gradient, CELLS, by_mask, masks)
    _layer(gradient, GROUND, by_step, scaled)
    if len(goal):
        np.dot(by_step.T, present, gradient[PRESENT])
        by_goal = _unjoin(weights, gradient, 2, _add(np.zeros_like(goal), goals, slopes, steps), goal)
        gradient[GOAL][:] = 0
        _add(gradient[GOAL], np.arange(len(goal)), by_goal, np.arange(len(goal)))
    return loss / len(steps)


@kernel
def _adam(weights: Arrays, gradient: Arrays, rate: float, counts: Arrays, means: Arrays, squares: Arrays) -> None:
    """With torch's default constants."""
    count = counts[0][0, 0] + 1
    stride, scale = np.float32(rate / (1 - 0.9**count)), np.float32((1 - 0.999**count) ** -0.5)
    for index in range(len(weights)):
        counts[index][:] = count
        own, slope = weights[index].ravel(), gradient[index].ravel()
        mean, square = means[index].ravel(), squares[index].ravel()
        for at in range(len(own)):
            mean[at] += np.float32(0.1) * (slope[at] - mean[at])
            square[at] += np.float32(0.001) * (slope[at] * slope[at] - square[at])
            own[at] -= stride * mean[at] / (np.sqrt(square[at]) * scale + np.float32(1e-8))
