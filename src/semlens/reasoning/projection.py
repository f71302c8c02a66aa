"""Making answers that are already in hand agree with each other, with no model."""

import math
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from semlens.core import Atom, Constraint, Formula, InputError, Rule
from semlens.language import parse, sense
from semlens.reasoning.worlds import best_world

MAX_QUESTIONS = 2_000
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
    if not isinstance(answers, Mapping) or len(answers) > MAX_QUESTIONS:
        raise InputError(f"Give a dictionary from up to {MAX_QUESTIONS:,} questions about one image to their answers.")
    given = {question: _probability(question, value) for question, value in answers.items()}
    formulas = {question: parse(question).substitute(sense) for question in given}
    votes = [(formulas[question], value) for question, value in given.items() if not math.isnan(value)]
    plain = {formula.key: value for formula, value in reversed(votes) if isinstance(formula, Atom)}
    parts = _settled(votes, plain, keep_plain)
    truth = {key: value > 0.5 for key, value in parts.items()}
    held = [(formula, bool(formula.evaluate(truth.get))) for formula, _ in votes]

    def follows(formula: Formula[str]) -> bool:
        """Whether the answers leave this formula only one truth value."""
        if formula.evaluate(lambda key: truth[key] if key in plain else None) is not None:
            return True
        value = formula.evaluate(truth.get)
        return value is not None and best_world([], [*held, (formula, not value)]) is None

    known = [question for question, value in given.items() if not math.isnan(value) or follows(formulas[question])]
    keys = dict.fromkeys(key for question in known for key in formulas[question].atoms())
    place = {key: index for index, key in enumerate(keys)}
    rules = (Rule(len(place) + i, formulas[q].substitute(place.__getitem__)) for i, q in enumerate(known))
    values = np.array([*(parts.get(key, 0.5) for key in keys), *map(given.__getitem__, known)])
    enforced = Constraint(len(values), tuple(rules)).enforce(values)[len(place) :].tolist() if known else []
    result: dict[str, float | None] = dict.fromkeys(given)
    result.update(zip(known, enforced, strict=True))
    if keep_plain:
        result.update({q: p for q, p in given.items() if isinstance(formulas[q], Atom) and not math.isnan(p)})
    return result


def _probability(question: str, value: float | bool | None) -> float:
    if not isinstance(question, str):
        raise InputError(f"The question {question!r:.80} is not text. Give each answer under its question.")
    if value is None:
        return math.nan
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= value <= 1 or math.isnan(value):
            return float(value)
    raise InputError(f"The answer to {question!r} is {value!r:.80}. Give the probability of yes, a bool, or None.")


def _settled(votes: list[tuple[Formula[str], float]], plain: dict[str, float], keep_plain: bool) -> dict[str, float]:
    """A probability for each part that any answer speaks of."""
    keys = list(dict.fromkeys(key for formula, _ in votes for key in formula.atoms()))
    if keep_plain and len(plain) == len(keys):
        return plain
    fixed = [(Atom(key), value > 0.5) for key, value in plain.items()] if keep_plain else []
    truth = best_world([(formula, _weight(formula, value)) for formula, value in votes], fixed) or {}
    # An inferred part is as sure as the surest answer that holds in that world and would fail without the part.
    sureness = dict.fromkeys(keys, 0.51)
    for formula, value in votes:
        if formula.evaluate(truth.__getitem__) == (value > 0.5):
            for key in formula.atoms():
                if formula.evaluate(ChainMap({key: not truth[key]}, truth).get) != (value > 0.5):
                    sureness[key] = max(sureness[key], value, 1 - value)
    inferred = {key: sureness[key] if truth[key] else 1 - sureness[key] for key in keys}
    return inferred | {key: p for key, p in plain.items() if (p > 0.5) == truth[key]}


def _weight(formula: Formula[str], probability: float) -> float:
    sure = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(sure / (1 - sure)) * (_PLAIN_WEIGHT if isinstance(formula, Atom) else 1)
