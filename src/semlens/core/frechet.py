"""Fréchet bounds: the probabilities that a formula can have, given those of its atoms."""

from collections.abc import Callable, Hashable
from functools import reduce
from typing import Any

from semlens.core.formula import And, Atom, Formula, Not, Or

# A NumPy array or a torch tensor.
Array = Any
# A half counts as no, so its negation must be moved this far to count as yes.
TIE = 1e-6


def namespace(array: Array) -> Any:
    """The array API namespace that `array` belongs to."""
    if type(array).__module__ == "numpy":  # It is one itself, and the wrapper takes a fifth of a second to import.
        return array.__array_namespace__()
    from array_api_compat import array_namespace

    return array_namespace(array)


def frechet_bounds[K: Hashable](formula: Formula[K], probability: Callable[[K], Array]) -> tuple[Array, Array]:
    """The lowest and highest probability of `formula`, element by element (Fréchet, 1935).

    The bounds hold however the atoms depend on each other. They are the tightest possible when no atom
    occurs twice, and equal the truth value when every probability is 0 or 1. Gradients pass through them.

    >>> import numpy as np
    >>> p = {"dog": np.asarray(0.75), "cat": np.asarray(0.5)}
    >>> [float(bound) for bound in frechet_bounds(Atom("dog") & Atom("cat"), p.get)]
    [0.25, 0.5]
    """
    return bounds_in(namespace(probability(formula.atoms()[0])), formula, probability)


def graded[K: Hashable](xp: Any, formula: Formula[K], probability: Callable[[K], Array]) -> Array:
    """One probability within the bounds: the least of a conjunction's operands, the greatest of a disjunction's.

    It is above a half exactly when the formula is true of the atoms that are, which a product would not be:
    two yeses of 0.6 would make a no.
    """
    match formula:
        case Atom(key):
            value = probability(key)
            return xp.where(value == 0.5, value - TIE, value)
        case Not(operand):
            return 1 - graded(xp, operand, probability)
        case And(operands) | Or(operands):
            values = [graded(xp, operand, probability) for operand in operands]
            return reduce(xp.minimum if isinstance(formula, And) else xp.maximum, values)
    raise TypeError(f"{formula!r} is not a formula")


def bounds_in[K: Hashable](xp: Any, formula: Formula[K], probability: Callable[[K], Array]) -> tuple[Array, Array]:
    """`frechet_bounds` for a caller that already has the namespace."""
    match formula:
        case Atom(key):
            value = probability(key)
            return value, value
        case Not(operand):
            low, high = bounds_in(xp, operand, probability)
            return 1 - high, 1 - low
        case And(operands) | Or(operands):
            lows, highs = zip(*[bounds_in(xp, operand, probability) for operand in operands], strict=True)
            zero = lows[0] * 0
            if isinstance(formula, And):
                return xp.maximum(sum(lows) - (len(lows) - 1), zero), reduce(xp.minimum, highs)
            return reduce(xp.maximum, lows), xp.minimum(sum(highs), zero + 1)
    raise TypeError(f"{formula!r} is not a formula")
