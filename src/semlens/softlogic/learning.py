"""Learning the rules' weights from the true values of some targets.

This is the structured perceptron, with one change. It compares the solution not with the truth itself but with the
solution of the same program when a spring draws it towards the truth. A rule that the drawn solution satisfies better
gains weight. As the spring weakens, that becomes the gradient of the squared error, and targets with no truth need no
special care.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from semlens.core import InputError
from semlens.softlogic.database import Columns, Floats, Ints
from semlens.softlogic.field import Field
from semlens.softlogic.solver import Problem

_STEPS, _PATIENCE = 40, 8
# Steps are in the logarithm of a weight. Each grows while its direction holds, and shrinks when that turns (Rprop).
_FIRST_STEP, _LONGEST_STEP, _GROWTH, _SHRINKING = 0.3, 1.0, 1.2, 0.5
_WIDEST_RATIO, _SPRING = 1e3, 0.01


def learned_weights(field: Field, truth: Mapping[str, Sequence[Columns]]) -> list[float | None]:
    """The weights with the least squared error that were met, the written ones included. Their sum is unchanged,
    and so is the weight of a rule with no ground rule."""
    targets, wanted = _known(field, truth)
    soft = np.array([rule.weight is not None for rule in field.rules])
    weights = np.array([rule.weight or 0.0 for rule in field.rules])
    learned = (weights > 0) & (np.array(field.sizes) > 0)
    if not (total := weights @ learned):
        raise InputError("No ground rule has a weight above 0, so there is nothing to learn. Start soft rules at 1.")
    owners, size = np.repeat(np.arange(len(soft)), field.sizes), len(targets)
    springs = sparse.csr_array((np.ones(size), (np.arange(size), targets)), shape=(size, field.database.unknowns))
    matrix, offsets, _, squared, equal = field.problem
    drawn = Problem(
        sparse.vstack([matrix, springs], "csr"), np.append(offsets, -wanted), offsets,
        np.append(squared, np.ones(size, bool)), np.append(equal, np.ones(size, bool)),
    )  # fmt: skip
    best, steps, signs = (np.inf, 0, weights), np.full(len(soft), _FIRST_STEP), np.zeros(len(soft))
    for step in range(_STEPS):
        by_row = np.where(soft, weights, np.inf)[owners]
        free = field.solve(field.problem._replace(weights=by_row)).values
        if (error := float(np.mean((free[targets] - wanted) ** 2))) < best[0] * (1 - 1e-3):
            best = error, step, weights
        elif step - best[1] >= _PATIENCE:
            break
        # A plain hinge gives way only to a force as large as its weight, so it takes a stiffer spring.
        pull = (abs(matrix).T @ (weights[owners] * np.where(squared, _SPRING, 1.0)))[targets].mean()
        nearer = field.solve(drawn._replace(weights=np.append(by_row, np.full(size, pull))), free).values
        gains = np.bincount(owners, field.problem.costs(free) - field.problem.costs(nearer), len(soft))
        previous, signs = signs, np.sign(np.round(gains, 9))
        steps = np.minimum(
            steps * np.select([previous * signs > 0, previous * signs < 0], [_GROWTH, _SHRINKING], 1), _LONGEST_STEP
        )
        moved = weights * np.exp(signs * steps) * learned
        moved = np.maximum(moved, moved.max() / _WIDEST_RATIO) * learned
        weights = np.where(learned, moved * total / moved.sum(), weights)
    return [float(f"{weight:.6g}") if is_soft else None for weight, is_soft in zip(best[2], soft, strict=True)]


def _known(field: Field, truth: Mapping[str, Sequence[Columns]]) -> tuple[Ints, Floats]:
    """The targets that have a truth, and that truth. Rows about other atoms are passed over."""
    wanted = np.full(field.database.unknowns + 1, np.nan)
    for key, parts in truth.items():
        table = field.database.tables[key]
        for arguments, values, _ in parts:
            rows = table.rows(list(map(field.database.numbers, arguments)))
            wanted[table.targets[rows]] = 1.0 if values is None else values
    if not len(targets := np.flatnonzero(~np.isnan(wanted[:-1]))):
        raise InputError("The truth names none of the targets. Give --truth the targets' arguments and true values.")
    return targets, wanted[targets]
