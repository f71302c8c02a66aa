"""SDRO's test-time ensemble (Findings of ACL 2022): one probability from those of a question and its versions."""

from collections.abc import Iterable
from statistics import fmean

import numpy as np

from semlens.core import Atom, Not, Rule
from semlens.core.frechet import TIE
from semlens.language.rewriting import Relation
from semlens.language.rewriting.relations import as_rule

WEIGHT = 0.5


def converse(relation: Relation, denied: bool = False) -> Rule:
    """What a version, input 1, settles about the original, input 0. A `denied` original asks if a statement is false.

    A one-way relation binds where the statement is true, so read backwards it can only show that it is false.
    """
    forward = as_rule(1, relation)
    formula = Atom(1) if isinstance(forward.formula, Not) == denied else ~Atom(1)
    return Rule(0, formula, only=None if forward.only is None else denied)


def vote(rule: Rule, original: float, version: float | None) -> float | None:
    """The probability nearest to `original` that a version's answer allows; None if that answer settles nothing.

    >>> vote(converse("opposite"), 0.5, 0.25), vote(converse("contrary"), 0.5, 0.25)
    (0.75, None)
    """
    if version is None or rule.implied([None, version > 0.5].__getitem__) is None:
        return None
    low, high = rule.bounds(np, [original, version].__getitem__)
    return float(min(max(original, low), high))


def mix(original: float, votes: Iterable[float | None], weight: float = WEIGHT) -> float:
    """The mean of the votes has the share `weight`, and the original the rest. A tie keeps the original's answer.

    >>> mix(0.75, [0.25, None, 0.0])
    0.4375
    """
    if not (cast := [value for value in votes if value is not None]):
        return original
    mixed = original + weight * (fmean(cast) - original)
    # A half counts as no, so a model that gives only 0 and 1 would lose each disputed yes, and no disputed no.
    if abs(mixed - 0.5) < TIE and (mixed > 0.5) != (original > 0.5):
        return 0.5 + TIE if original > 0.5 else 0.5
    return mixed
