"""Random PSL programs, with a meaning that is worked out by enumeration and solved by an interior-point method."""

import random
from itertools import product
from typing import NamedTuple

import clarabel
import numpy as np
from scipy import sparse

CLOSED, OPEN = {"Near": 2, "Seen": 1}, {"Label": 2, "Good": 1}


class Drawn(NamedTuple):
    """Each of `rows` is a weight, whether it is squared, whether it is an equation, and atoms with coefficients."""

    text: str
    observed: dict
    target: dict
    rows: list


def draw(seed, constants=4):
    rng, names = random.Random(seed), [f"c{number}" for number in range(constants)]
    observed, target = {name: {} for name in CLOSED | OPEN}, {name: [] for name in OPEN}
    for name, arity in (CLOSED | OPEN).items():
        for place, arguments in enumerate(product(names, repeat=arity)):
            if name in OPEN and (not place or rng.random() < 0.75):
                target[name].append(arguments)
            elif name in OPEN or not place or rng.random() < 0.7:
                observed[name][arguments] = rng.choice([0.0, 1.0, round(rng.random(), 3), round(rng.random(), 3)])
    listed = {name: {*observed[name], *target.get(name, ())} for name in observed}
    lines, rows = ["0.1: !Label(A, B) ^2", "0.1: !Good(A)"], []
    rows += [(0.1, name == "Label", False, [(1, name, atom)], 0) for name in OPEN for atom in listed[name]]
    for _ in range(rng.randint(2, 7)):
        weight = None if rng.random() < 0.15 else round(10 ** rng.uniform(-1, 2), 2)
        squared = weight is not None and rng.random() < 0.5
        text, ending, ground = rng.choice([_clause, _clause, _arithmetic, _summation])(rng, names, listed, observed)
        lines.append(f"{text} . {ending}" if weight is None else f"{weight}: {text} {'^2' * squared} {ending}")
        rows += [(weight, squared, *row) for row in ground]
    return Drawn("\n".join(lines), observed, target, rows)


def _atom(rng, variables):
    name = rng.choice(list(CLOSED | OPEN))
    return name, [rng.choice(variables) for _ in range((CLOSED | OPEN)[name])]


def _written(atom):
    return f"{atom[0]}({', '.join(atom[1])})"


def _bindings(atoms, names):
    variables = sorted({term for _, terms in atoms for term in terms} - {"'c0'"})
    for values in product(names, repeat=len(variables)):
        binding = dict(zip(variables, values, strict=True)) | {"'c0'": "c0"}
        yield binding, [(name, tuple(binding[term] for term in terms)) for name, terms in atoms]


def _clause(rng, names, listed, observed):
    body = [_atom(rng, "A" if not place else ["A", "B", "C", "'c0'"]) for place in range(rng.randint(1, 3))]
    bound = sorted({term for _, terms in body for term in terms})
    denied, head = ([_atom(rng, bound) for _ in range(count)] for count in (rng.randint(0, 1), rng.randint(1, 2)))
    apart = "B" in bound and rng.random() < 0.5
    left = [*map(_written, body), *(f"!{_written(atom)}" for atom in denied), *["(A != B)"] * apart]
    sides = " & ".join(left), " | ".join(map(_written, head))
    rows = [
        (False, [(1 if place < len(body) else -1, *atom) for place, atom in enumerate(atoms)], 1 - len(body))
        for binding, atoms in _bindings(body + denied + head, names)
        if not (apart and binding["A"] == binding["B"])
    ]
    return rng.choice(["{0} -> {1}", "{1} << {0}"]).format(*sides), "", rows


def _arithmetic(rng, names, listed, observed):
    first, second = _atom(rng, "AB"), _atom(rng, "AB")
    factor, constant, relation = rng.choice([0.5, 1, 2]), rng.choice([0, 0.2]), rng.choice(["<=", ">=", "="])
    sign = -1 if relation == ">=" else 1
    rows = [
        (relation == "=", [(sign * factor, *one), (-sign, *other)], -sign * constant)
        for _, (one, other) in _bindings([first, second], names)
        if one[1] in listed[one[0]] and other[1] in listed[other[0]]
    ]
    return f"{factor} * {_written(first)} {relation} {_written(second)} + {constant}", "", rows


def _summation(rng, names, listed, observed):
    filtered, mean, relation = rng.random() < 0.5, rng.random() < 0.5, rng.choice(["<=", ">=", "="])
    sign, rows = -1 if relation == ">=" else 1, []
    for a in names:
        members = [b for b in names if not filtered or observed["Seen"].get((b,)) or not observed["Near"].get((a, b))]
        factor = sign / max(1, len(members)) if mean else sign
        rows.append((relation == "=", [*((factor, "Label", (a, b)) for b in members), (-sign, "Good", (a,))], 0))
    text = f"Label(A, +B){' / @Max[1, |B|]' * mean} {relation} Good(A)"
    return text, "{B: Seen(B) || !Near(A, B)}" * filtered, rows


def _linear(drawn):
    """The rows that depend on a target, over the targets."""
    columns = {atom: at for at, atom in enumerate((n, a) for n, atoms in drawn.target.items() for a in atoms)}
    for weight, squared, equal, terms, constant in drawn.rows:
        vector = np.zeros(len(columns))
        for factor, name, arguments in terms:
            if (name, arguments) in columns:
                vector[columns[name, arguments]] += factor
            else:
                constant += factor * drawn.observed[name].get(arguments, 0)
        if vector.any():
            yield weight, squared, equal, vector, constant


def measured(drawn, values):
    """The objective of the targets' values, and their worst violation of a hard rule."""
    objective = worst = 0
    for weight, squared, equal, vector, constant in _linear(drawn):
        violation = abs(vector @ values + constant) if equal else max(vector @ values + constant, 0)
        worst = max(worst, violation * (weight is None))
        objective += (weight or 0) * violation ** (1 + squared)
    return objective, worst


def exact(drawn):
    """The least objective, or None if the hard rules cannot hold. Each soft row gets a variable above its violation."""
    rows = list(_linear(drawn))
    size, soft = len(rows[0][3]), [row for row in rows if row[0] is not None]
    eye = sparse.eye_array(size + len(soft), format="csr")
    above, limits, slack = [-eye, eye[:size]], [0] * (size + len(soft)) + [1] * size, size
    for weight, _, equal, vector, constant in rows:
        for sign in (1, -1)[: 1 + equal]:
            row = np.append(sign * vector, np.zeros(len(soft)))
            if weight is not None:
                row[slack] = -1
            above.append(sparse.csr_array(row[None]))
            limits.append(-sign * constant)
        slack += weight is not None
    quadratic = sparse.diags_array([0.0] * size + [2.0 * row[0] * row[1] for row in soft], format="csc")
    linear = np.array([0.0] * size + [row[0] * (not row[1]) for row in soft])
    settings, cones = clarabel.DefaultSettings(), [clarabel.NonnegativeConeT(len(limits))]
    settings.verbose = False
    matrix = sparse.vstack(above, "csc")
    result = clarabel.DefaultSolver(quadratic, linear, matrix, np.array(limits, float), cones, settings).solve()
    return None if "Infeasible" in str(result.status) else result.obj_val
