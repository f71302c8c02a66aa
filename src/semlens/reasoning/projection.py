"""Making answers that are already in hand agree with each other, with no model."""

import math
from collections import ChainMap
from collections.abc import Mapping

import numpy as np

from semlens.core import And, Atom, Constraint, Formula, InputError, Junction, Not, Rule
from semlens.language import parse, sense

MAX_QUESTIONS = 10_000
# An answer of exactly 0 or 1 is taken to be this sure, so that several can outvote it.
_SUREST = 0.999
# Of two repairs that cost the same, the one that keeps the plain answers wins.
_PLAIN_WEIGHT = 1.001


def project(answers: Mapping[str, float | bool | None], *, keep_plain: bool = True) -> dict[str, float | None]:
    """From each question's probability of yes to the nearest probabilities that contradict nothing.

    The questions are about one image, and are related by their text. A part that no plain question answers is
    inferred from the questions that hold it. Without `keep_plain`, those may also outvote a plain answer.

    >>> project({"Is there a dog?": 0.75, "Is it true that there is no dog?": 0.75})
    {'Is there a dog?': 0.75, 'Is it true that there is no dog?': 0.25}
    """
    if len(answers) > MAX_QUESTIONS:
        raise InputError(f"There are {len(answers):,} answers. Give those about one image, up to {MAX_QUESTIONS:,}.")
    given = {question: _probability(question, value) for question, value in answers.items()}
    formulas = {question: parse(question).substitute(sense) for question in given}
    parts: dict[str, float] = {}
    for question, formula in formulas.items():
        if isinstance(formula, Atom) and not math.isnan(given[question]):
            parts.setdefault(formula.key, given[question])
    votes = [(formulas[question], value) for question, value in given.items() if not math.isnan(value)]
    parts = _settled(votes, parts, keep_plain)

    place = {key: index for index, key in enumerate(parts)}
    settled = [question for question, formula in formulas.items() if place.keys() >= set(formula.atoms())]
    rules = (Rule(len(place) + i, formulas[q].substitute(place.__getitem__)) for i, q in enumerate(settled))
    values = np.array([*parts.values(), *map(given.__getitem__, settled)])
    enforced = Constraint(len(values), tuple(rules)).enforce(values)[len(place) :].tolist() if settled else []
    result: dict[str, float | None] = dict.fromkeys(given)
    result.update(zip(settled, enforced, strict=True))
    if keep_plain:
        result.update({q: p for q, p in given.items() if isinstance(formulas[q], Atom) and not math.isnan(p)})
    return result


def _probability(question: str, value: float | bool | None) -> float:
    if value is None:
        return math.nan
    if isinstance(value, str) or not (0 <= value <= 1 or math.isnan(value)):
        raise InputError(f"The answer to {question!r} is {value!r}. Give the probability of yes, a bool, or None.")
    return float(value)


def _settled(votes: list[tuple[Formula[str], float]], plain: dict[str, float], keep_plain: bool) -> dict[str, float]:
    """A probability for each part that any answer speaks of."""
    keys = list(dict.fromkeys(key for formula, _ in votes for key in formula.atoms()))
    if keep_plain and len(plain) == len(keys):
        return plain
    truth = _likeliest_world(votes, keys, {key: p > 0.5 for key, p in plain.items()} if keep_plain else {})
    # An inferred part is as sure as the surest answer that holds in that world and would fail without the part.
    sureness = dict.fromkeys(keys, 0.51)
    for formula, value in votes:
        if formula.evaluate(truth.__getitem__) == (value > 0.5):
            for key in formula.atoms():
                if formula.evaluate(ChainMap({key: not truth[key]}, truth).get) != (value > 0.5):
                    sureness[key] = max(sureness[key], value, 1 - value)
    inferred = {key: sureness[key] if truth[key] else 1 - sureness[key] for key in keys}
    return inferred | {key: p for key, p in plain.items() if (p > 0.5) == truth[key]}


def _likeliest_world(
    votes: list[tuple[Formula[str], float]], keys: list[str], fixed: dict[str, bool]
) -> dict[str, bool]:
    """The truth values that overturn the least log-odds: weighted MaxSAT, solved exactly as an integer program."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    variables: dict[Formula[str], int] = {Atom(key): index for index, key in enumerate(keys)}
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
                terms = [(whole, -size), *((variable(operand), 1.0) for operand in formula.operands)]
                require(0, terms, size - 1) if isinstance(formula, And) else require(1 - size, terms, 0)
        return variables[formula]

    columns = [variable(formula) for formula, _ in votes]
    sure = np.clip([value for _, value in votes], 1 - _SUREST, _SUREST)
    weights = np.log(sure / (1 - sure)) * [_PLAIN_WEIGHT if isinstance(f, Atom) else 1 for f, _ in votes]
    for key, value in fixed.items():
        require(value, [(variables[Atom(key)], 1)], value)
    require(0, [(0, 1)], 1)  # The solver wants at least one row.
    rows, places, values = zip(*entries, strict=True)
    matrix = coo_array((values, (rows, places)), shape=(len(limits), len(variables)), dtype=float)
    solution = milp(
        -np.bincount(columns, weights, len(variables)),
        integrality=np.ones(len(variables)),
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(matrix, *np.array(limits, dtype=float).T),
        options={"time_limit": 60, "mip_rel_gap": 0},
    )
    if solution.x is None:
        raise InputError(f"These {len(votes):,} answers are too entangled to settle in a minute. Give fewer.")
    return {key: bool(solution.x[index] > 0.5) for index, key in enumerate(keys)}
