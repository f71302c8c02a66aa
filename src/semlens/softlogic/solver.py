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

from semlens.softlogic.database import Floats

# The gap, as a share of the objective, and the violation of a hard rule, that count as none.
_GAP, _VIOLATION = 1e-7, 1e-8
_ROUNDS, _NEWTON_STEPS, _CG_STEPS = 100, 50, 300
_GROWTH, _STIFFEST = 5.0, 1e7
# Up to so many unknowns, a Newton step is solved for directly; up to so many entries, the matrix is dense.
_DIRECT, _DENSE = 400, 40_000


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
    forces, growth, previous = np.zeros(size + 2 * unknowns), 1.0, np.inf
    for _ in range(_ROUNDS):
        values, forces = rows.minimised(values, forces, growth)
        inside, own = np.clip(values, 0, 1), forces[:size]
        costs = problem.costs(inside)
        objective, violation = float(costs @ soft_weights), costs.max(where=hard, initial=0)
        bound = _least(rows, own) - float((own * own) @ half_inverse)
        gap = abs(objective - bound) / (objective + 0.01 * rows.lightest)
        if violation <= _VIOLATION and (gap <= _GAP or (growth == _STIFFEST and gap > 0.9 * previous)):
            break
        # Farkas's lemma: no values in the box satisfy this combination of the hard rows.
        if violation > _VIOLATION and _least(rows, own * hard) > _VIOLATION * np.abs(own * hard).sum():
            return Optimum(inside, own, objective, bound, False)
        growth, previous = min(growth * _GROWTH, _STIFFEST), gap
    return Optimum(inside, own, objective, min(max(bound, 0.0), objective), bool(violation <= 1e3 * _VIOLATION))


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
        self._squares = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)
        soft = np.where(np.isinf(weights), 0, weights)
        self.lightest = float(soft.min(where=soft > 0, initial=soft.max() or 1))
        # Stiffness starts at the pull that a typical unknown feels, so no scale of the weights is special.
        pulls = self._squares.T @ soft
        self._pull = float(np.median(pulls[pulls > 0])) if pulls.any() else 1.0
        usual = np.minimum(10 * self._pull, 10 * weights) / (self._squares @ np.ones(unknowns))
        self._stiffness = np.where(self._smooth, 2 * weights, usual)
        self.matrix = matrix.toarray() if unknowns <= _DIRECT and len(ends) * unknowns <= _DENSE else matrix
        self.transposed = self.matrix.T

    def minimised(self, centre: Floats, forces: Floats, growth: float) -> tuple[Floats, Floats]:
        """One round: the minimum of the augmented Lagrangian near `centre`, and the forces there."""
        stiffness = np.where(self._smooth, self._stiffness, self._stiffness * growth)
        proximal, values = 0.1 * min(self._pull, 100 * self.lightest) / growth, centre
        raw = (self.matrix @ values + self.offsets) * stiffness + forces * ~self._smooth
        for step in range(_NEWTON_STEPS + 1):
            forces = np.clip(raw, self._low, self._high)
            gradient = self.transposed @ forces + proximal * (values - centre)
            enough = max(0.1 * proximal * np.linalg.norm(values - centre), 1e-11 * self._pull)
            if step == _NEWTON_STEPS or (size := np.linalg.norm(gradient)) <= enough:
                break
            curvature = stiffness * ((raw > self._low) & (raw < self._high))
            direction = self._direction(curvature, proximal, gradient, max(0.01, 0.5 * enough / size))
            moves = self.matrix @ direction
            change = moves * stiffness
            slope = proximal * (direction @ direction) + (moves * moves) @ curvature
            length = self._length(raw, change, moves, curvature > 0, gradient @ direction, slope)
            values, raw = values + length * direction, raw + length * change
        return values, forces

    def _direction(self, curvature: Floats, proximal: float, gradient: Floats, tolerance: float) -> Floats:
        coupling = np.flatnonzero((curvature > 0) & ~self._single)
        rows, weights = self.matrix[coupling], curvature[coupling]
        diagonal = self._squares.T @ (curvature * self._single) + proximal
        if len(gradient) <= _DIRECT:
            hessian = rows.T @ (rows * weights[:, None])
            hessian = hessian.toarray() if sparse.issparse(hessian) else hessian
            return np.asarray(
                np.linalg.solve(hessian + np.diag(diagonal + 1e-13 * hessian.diagonal()), -gradient), float
            )

        from scipy.sparse.linalg import LinearOperator, cg

        shape, columns, whole = (len(gradient),) * 2, rows.T, self._squares.T @ curvature + proximal
        hessian = LinearOperator(shape, lambda v: columns @ (weights * (rows @ v)) + diagonal * v, dtype=float)
        scaling = LinearOperator(shape, lambda v: v / whole, dtype=float)
        return np.asarray(cg(hessian, -gradient, rtol=tolerance, maxiter=_CG_STEPS, M=scaling)[0])

    def _length(
        self, raw: Floats, change: Floats, moves: Floats, active: NDArray[np.bool_], descent: float, slope: float
    ) -> float:
        """Where, up to 1, the derivative along a step reaches 0. It bends wherever a force meets a limit."""
        end = raw + change
        bent = np.flatnonzero(((raw > self._low) != (end > self._low)) | ((raw < self._high) != (end < self._high)))
        raw, change, curvature = raw[bent], change[bent], change[bent] * moves[bent]
        enters, leaves = np.sort([(self._low[bent] - raw) / change, (self._high[bent] - raw) / change], axis=0)
        times = np.clip(np.concatenate([[0], enters, leaves, [1]]), 0, 1)
        bends = np.concatenate([[slope], curvature * ~active[bent], -curvature, [0]])
        order = np.argsort(times, kind="stable")
        times, slopes = times[order], np.cumsum(bends[order])[:-1]
        derivatives = descent + np.append(0, np.cumsum(np.maximum(slopes, 0) * np.diff(times)))
        return float(np.interp(0, derivatives, times)) if derivatives[-1] > 0 else 1.0
