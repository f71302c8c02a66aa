"""Minimising a weighted sum of hinges, plain or squared, over [0, 1] under hard linear constraints.

This is the proximal method of multipliers (Rockafellar, 1976). Each row has a force: a multiplier between 0 and its
weight for a plain hinge, an unbounded one for a hard row, and the gradient for a squared hinge. All three are
`clip(force + stiffness * violation, low, high)`, so each subproblem is piecewise quadratic, and Newton's method with
an exact line search solves it. The forces also give a lower bound, which says how near the optimum a result is.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from semlens.core import InputError
from semlens.softlogic.database import Floats
from semlens.softlogic.systems import Systems

# The gap, as a share of the objective, and the violation of a hard rule, that count as none.
_GAP, _VIOLATION = 1e-7, 1e-8
# Rounding can keep a wider gap open where weights are far apart.
_WORST_GAP = 1e-3
_ROUNDS, _NEWTON_STEPS, _NO_MOVE = 100, 50, 1e-15
_GROWTH, _STIFFEST = 5.0, 1e7
# A round of so few steps was easy. A row is near its kink within this share of the largest net force.
_EASY, _NEAR = 4, 0.1
# Up to so many entries, the matrix is dense.
_DENSE = 40_000


class Problem(NamedTuple):
    """Row i is violated by `matrix[i] @ x + offsets[i]` above 0, and if `equal`, below. A hard row's weight is inf."""

    matrix: Any
    offsets: Floats
    weights: Floats
    squared: NDArray[np.bool_]
    equal: NDArray[np.bool_]

    def violations(self, values: Floats) -> Floats:
        raw = self.matrix @ values + self.offsets
        return np.asarray(np.where(self.equal, np.abs(raw), np.maximum(raw, 0)))

    def costs(self, values: Floats) -> Floats:
        """Before weighting."""
        violations = self.violations(values)
        return np.where(self.squared, violations * violations, violations)


class Optimum(NamedTuple):
    """The true minimum is no lower than `bound`. If the hard rows are not `feasible`, their forces say which clash."""

    values: Floats
    forces: Floats
    objective: float
    bound: float
    feasible: bool


def minimise(problem: Problem, start: Floats | None = None) -> Optimum:
    """An unknown that nothing pushes stays at `start`, or 0."""
    matrix, offsets, weights, squared, _ = problem
    size, unknowns = matrix.shape
    values = np.zeros(unknowns) if start is None else start
    if not size:
        return Optimum(values, offsets, 0.0, 0.0, True)
    hard, rows = np.isinf(weights), _Rows(problem)
    soft_weights = np.where(hard, 0, weights)
    half_inverse = np.divide(0.25, weights, np.zeros(size), where=squared & (weights > 0))
    forces, growth, freedom, previous, violated = np.zeros(size + 2 * unknowns), 1.0, 1.0, np.inf, np.inf
    for _ in range(_ROUNDS):
        values, forces, steps = rows.minimised(values, forces, growth, freedom)
        inside, own = np.clip(values, 0, 1), forces[:size]
        costs = problem.costs(inside)
        objective, violation = float(costs @ soft_weights), costs.max(where=hard, initial=0)
        bound = _least(rows, own) - float((own * own) @ half_inverse)
        gap = abs(objective - bound) / (objective + 0.01 * rows.lightest)
        settled = freedom == _STIFFEST and gap < 1e3 * _GAP and abs(objective - previous) <= _GAP * objective
        if violation <= _VIOLATION and (gap <= _GAP or settled):
            break
        # Farkas's lemma: no values in the box satisfy this combination of the hard rows.
        if violation > _VIOLATION and _least(rows, own * hard) > _VIOLATION * np.abs(own * hard).sum():
            return Optimum(inside, own, objective, bound, False)
        # Stiffer rows make the next round's result better, and its steps harder.
        stuck = steps < _NEWTON_STEPS and violation > max(0.5 * violated, _VIOLATION)
        growth = min(growth * (_GROWTH if steps <= _EASY or stuck else 1), _STIFFEST)
        freedom, previous, violated = min(freedom * _GROWTH, _STIFFEST), objective, violation
    if gap > _WORST_GAP or violation > 1e3 * _VIOLATION:
        raise InputError(
            f"The solver stopped short: the objective is {objective:.6g} and may be as low as {max(bound, 0):.6g}, and "
            f"hard rules are violated by {violation:.1g}. Square the rules, or bring their weights closer together."
        )
    return Optimum(inside, own, objective, min(max(bound, 0.0), objective), True)


def _least(rows: _Rows, forces: Floats) -> float:
    """The least that the rows, each times its force, add up to anywhere in the box."""
    padded = np.append(forces, np.zeros(len(rows.offsets) - len(forces)))
    return float(padded @ rows.offsets + np.minimum(rows.transposed @ padded, 0).sum())


class _Rows:
    """A problem's rows, and after them two hard ones that keep each unknown in the box."""

    def __init__(self, problem: Problem) -> None:
        own, offsets, weights, squared, equal = problem
        unknowns, box = own.shape[1], 2 * own.shape[1]
        places = np.tile(np.arange(unknowns, dtype=own.indices.dtype), 2)
        ends = np.append(own.indptr, own.indptr[-1] + np.arange(1, box + 1, dtype=own.indptr.dtype))
        entries = np.append(own.data, np.repeat([-1.0, 1.0], unknowns)), np.append(own.indices, places), ends
        matrix = sparse.csr_array(entries, shape=(len(offsets) + box, unknowns))
        self.offsets = np.append(offsets, np.repeat([0.0, -1.0], unknowns))
        weights, self._smooth = np.append(weights, np.full(box, np.inf)), np.append(squared, np.zeros(box, bool))
        self._high = np.where(self._smooth, np.inf, weights)
        self._low = np.where(np.append(equal, np.zeros(box, bool)), -self._high, 0)
        self._single = np.diff(ends) == 1
        self._ties = np.flatnonzero(~self._single)
        self._squares = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)
        soft = np.where(np.isinf(weights), 0, weights)
        self.lightest = float(soft.min(where=soft > 0, initial=soft.max() or 1))
        # Stiffness starts at the pull that a typical unknown feels, so no scale of the weights is special.
        pulls = self._squares.T @ soft
        self._pull = float(np.median(pulls[pulls > 0])) if pulls.any() else 1.0
        usual = np.minimum(10 * self._pull, 10 * weights) / (self._squares @ np.ones(unknowns))
        self._stiffness = np.where(self._smooth, 2 * weights, usual)
        self.matrix = matrix.toarray() if len(ends) * unknowns <= _DENSE else matrix
        self.transposed, self._systems = self.matrix.T, Systems(own)

    def minimised(self, centre: Floats, forces: Floats, growth: float, freedom: float) -> tuple[Floats, Floats, int]:
        """One round: the minimum of the augmented Lagrangian near `centre`, the forces there, and the steps."""
        stiffness = np.where(self._smooth, self._stiffness, self._stiffness * growth)
        proximal, values = 0.1 * min(self._pull, 100 * self.lightest) / freedom, centre
        raw = (self.matrix @ values + self.offsets) * stiffness + forces * ~self._smooth
        for step in range(_NEWTON_STEPS + 1):
            forces = np.clip(raw, self._low, self._high)
            gradient = self.transposed @ forces + proximal * (values - centre)
            enough = max(0.1 * proximal * np.linalg.norm(values - centre), 1e-10 * self.lightest)
            if step == _NEWTON_STEPS or (size := np.linalg.norm(gradient)) <= enough:
                break
            active = (raw > self._low) & (raw < self._high)
            curvature = stiffness * active
            # A row near a kink counts too. Otherwise a push would travel along a chain by one link a step.
            if step >= _EASY:
                near, ties = _NEAR * np.abs(gradient).max(), self._ties
                close = ties[(raw[ties] >= self._low[ties] - near) & (raw[ties] <= self._high[ties] + near)]
                curvature[close] = stiffness[close]
            direction = self._direction(curvature, proximal, gradient, max(0.01, 0.5 * enough / size))
            moves = self.matrix @ direction
            change = moves * stiffness
            slope = proximal * (direction @ direction) + (moves * change) @ active
            length = self._length(raw, change, moves, active, gradient @ direction, slope)
            if length * np.abs(direction).max() < _NO_MOVE:
                break
            values, raw = values + length * direction, raw + length * change
        return values, forces, step

    def _direction(self, curvature: Floats, proximal: float, gradient: Floats, tolerance: float) -> Floats:
        coupling = self._ties[curvature[self._ties] > 0]
        diagonal = self._squares.T @ (curvature * self._single) + proximal
        whole = self._squares.T @ curvature + proximal
        return self._systems.solve(self.matrix[coupling], curvature[coupling], diagonal, whole, -gradient, tolerance)

    def _length(
        self, raw: Floats, change: Floats, moves: Floats, active: NDArray[np.bool_], descent: float, slope: float
    ) -> float:
        """Where, up to 1, the derivative along a step reaches 0. It bends wherever a force meets a limit."""
        end = raw + change
        bent = np.flatnonzero(((raw > self._low) != (end > self._low)) | ((raw < self._high) != (end < self._high)))
        raw, change, curvature = raw[bent], change[bent], change[bent] * moves[bent]
        with np.errstate(over="ignore"):
            enters, leaves = np.sort([(self._low[bent] - raw) / change, (self._high[bent] - raw) / change], axis=0)
        times = np.clip(np.concatenate([[0], enters, leaves, [1]]), 0, 1)
        bends = np.concatenate([[slope], curvature * ~active[bent], -curvature, [0]])
        order = np.argsort(times, kind="stable")
        times, slopes = times[order], np.cumsum(bends[order])[:-1]
        derivatives = descent + np.append(0, np.cumsum(np.maximum(slopes, 0) * np.diff(times)))
        return float(np.interp(0, derivatives, times)) if derivatives[-1] > 0 else 1.0
