"""The truth values that overturn the least weight of answers: weighted MaxSAT, solved as an integer program."""

from collections.abc import Sequence

import numpy as np

from semlens.core import And, Atom, Formula, InputError, Junction, Not

_SECONDS = 60
_INFEASIBLE = 2


def best_world(
    votes: Sequence[tuple[Formula[str], float]], fixed: Sequence[tuple[Formula[str], bool]]
) -> dict[str, bool] | None:
    """Each vote's weight is gained if its formula is true. None if the `fixed` truth values cannot all hold."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    variables: dict[Formula[str], int] = {}
    entries: list[tuple[int, int, float]] = []
    limits: list[tuple[float, float]] = []

    def require(low: float, terms: list[tuple[int, float]], high: float) -> None:
        entries.extend((len(limits), column, weight) for column, weight in terms)
        limits.append((low, high))

    def variable(formula: Formula[str]) -> int:
        if formula not in variables:
            whole = variables[formula] = len(variables)
            if isinstance(formula, Not):
                require(1, [(whole, 1), (variable(formula.operand), 1)], 1)
            elif isinstance(formula, Junction):
                # The sum of n operands, less n times the whole, is 0 to n - 1 under and, and 1 - n to 0 under or.
                size = len(formula.operands)
                low = 0 if isinstance(formula, And) else 1 - size
                require(low, [(whole, -size), *((variable(part), 1) for part in formula.operands)], low + size - 1)
        return variables[formula]

    columns = np.array([variable(formula) for formula, _ in votes], dtype=int)
    for formula, value in fixed:
        require(value, [(variable(formula), 1)], value)
    if not variables:
        return {}
    require(0, [(0, 1)], 1)  # The solver wants at least one row.
    rows, places, values = zip(*entries, strict=True)
    matrix = coo_array((values, (rows, places)), shape=(len(limits), len(variables)), dtype=float)
    solution = milp(
        -np.bincount(columns, [weight for _, weight in votes], len(variables)),
        integrality=np.ones(len(variables)),
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(matrix, *np.array(limits, dtype=float).T),
        options={"time_limit": _SECONDS, "mip_rel_gap": 0},
    )
    if solution.status == _INFEASIBLE:
        return None
    if not solution.success:
        raise InputError(f"These answers are too entangled to settle in {_SECONDS} seconds. Give fewer.")
    return {f.key: bool(solution.x[index] > 0.5) for f, index in variables.items() if isinstance(f, Atom)}
