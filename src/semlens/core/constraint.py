"""Constraints: what the answers to related inputs owe each other, whatever the picture shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from semlens.core.formula import Formula
from semlens.core.frechet import TIE, Array, bounds_in, graded, namespace


@dataclass(frozen=True, slots=True)
class Rule:
    """The answer to input `target` equals `formula` over the answers to other inputs, named by index.

    `Rule(1, Atom(0))` makes two inputs equivalent, and `Rule(1, ~Atom(0))` makes them opposite.

    A rule with `only` binds just where its formula has that value. So `Rule(1, Atom(0), only=True)` says that the
    first input entails the second, and `Rule(1, ~Atom(0), only=False)` that they are not both true.
    """

    target: int
    formula: Formula[int]
    only: bool | None = None

    def implied(self, answer: Callable[[int], bool | None]) -> bool | None:
        """The answer that the target must have; None where the others leave it open."""
        value = self.formula.evaluate(answer)
        return value if self.only in (None, value) else None

    def bounds(self, xp: Any, probability: Callable[[int], Array]) -> tuple[Array, Array]:
        low, high = bounds_in(xp, self.formula, probability)
        return (low * 0 if self.only is False else low), (high * 0 + 1 if self.only else high)


@dataclass(frozen=True, slots=True)
class Constraint:
    """Rules over the yes/no answers to `size` inputs.

    Probabilities of yes come as a NumPy array or torch tensor of shape `(..., size)`, and results have the
    shape `(..., len(rules))`.

    >>> import numpy as np
    >>> from semlens.core.formula import Atom
    >>> opposite = Constraint(2, (Rule(1, ~Atom(0)),))
    >>> opposite.violation(np.asarray([0.75, 0.75])).tolist()
    [0.5]
    """

    size: int
    rules: tuple[Rule, ...]

    def __post_init__(self) -> None:
        for rule in self.rules:
            operands = rule.formula.atoms()
            if not all(0 <= index < self.size for index in (rule.target, *operands)):
                raise ValueError(f"{rule} names an input outside 0 to {self.size - 1}")
            if rule.target in operands:
                raise ValueError(f"{rule} defines an input by itself")

    @staticmethod
    def from_json(size: int, rules: Sequence[tuple[int, Any, bool | None]]) -> Constraint:
        """Each rule is its target, its formula's `to_json`, and `only`."""
        return Constraint(size, tuple(Rule(target, Formula.from_json(own), only) for target, own, only in rules))

    def bounds(self, probabilities: Array) -> tuple[Array, Array]:
        """For each rule, the lowest and highest probability that its target may have."""
        if probabilities.shape[-1:] != (self.size,):
            raise ValueError(f"expected shape (..., {self.size}), got {tuple(probabilities.shape)}")
        xp = namespace(probabilities)
        if not self.rules:
            return probabilities[..., :0], probabilities[..., :0]
        columns = xp.unstack(probabilities, axis=-1)
        lows, highs = zip(*[rule.bounds(xp, columns.__getitem__) for rule in self.rules], strict=True)
        return xp.stack(lows, axis=-1), xp.stack(highs, axis=-1)

    def violation(self, probabilities: Array) -> Array:
        """For each rule, how far its target lies outside its bounds: 0 when satisfied, at most 1."""
        low, high = self.bounds(probabilities)
        xp = namespace(probabilities)
        target = probabilities[..., [rule.target for rule in self.rules]]
        return xp.maximum(xp.maximum(low - target, target - high), xp.zeros_like(target))

    def enforce(self, probabilities: Array) -> Array:
        """The nearest probabilities that leave the other inputs alone and give each target its implied answer.

        A target ends within its bounds, and on the right side of a half. One that is NaN is filled in.
        """
        xp = namespace(probabilities)
        columns, done = list(xp.unstack(probabilities, axis=-1)), set()
        for rule in self.rules:
            if rule.target not in done:
                done.update([rule.target] if rule.only is None else [])
                given, follows = columns[rule.target], graded(xp, rule.formula, columns.__getitem__)
                low, high = rule.bounds(xp, columns.__getitem__)
                value = xp.minimum(xp.maximum(xp.where(xp.isnan(given), follows, given), low), high)
                edge = xp.where(follows > 0.5, xp.full_like(value, 0.5 + TIE), xp.full_like(value, 0.5))
                settled = xp.where((value > 0.5) == (follows > 0.5), value, edge)
                free = None if rule.only is None else (follows > 0.5) != rule.only
                columns[rule.target] = settled if free is None else xp.where(free, value, settled)
        return xp.stack(columns, axis=-1)

    def implied(self, answers: Sequence[bool | None]) -> list[bool | None]:
        """For each rule, the answer that its target must have; None where missing answers leave it open."""
        return [rule.implied(answers.__getitem__) for rule in self.rules]
