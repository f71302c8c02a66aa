"""Losses that hold probabilities of yes to a constraint."""

from dataclasses import replace

import torch
from torch import Tensor

from semlens.core import Constraint
from semlens.training.losses.base import Loss, Reduction, check_probabilities, check_shape, precise


def frechet_compatibility(probabilities: Tensor, constraint: Constraint) -> Tensor:
    """`FrechetCompatibility` for each rule: `(..., constraint.size)` gives `(..., len(constraint.rules))`."""
    probabilities, rules = _checked(probabilities, constraint), constraint.rules
    given = probabilities.detach()
    # A one-way rule widens its bounds to 0 or 1, and their mean would lie on that side whatever the operands say.
    two_way = Constraint(constraint.size, tuple(replace(rule, only=None) for rule in rules))
    # The bounds of answers that are 0 or 1 are the formula's truth value, so one pass gives both.
    low, high = two_way.bounds(torch.stack([given, (given > 0.5).to(given.dtype)]))
    goal, truth = (low + high) / 2 > 0.5
    always = given.new_tensor([rule.only is None for rule in rules], dtype=torch.bool)
    only = given.new_tensor([rule.only is True for rule in rules], dtype=torch.bool)
    binds: Tensor = always | ((goal == only) & (truth == only))
    errors: Tensor = probabilities[..., [rule.target for rule in rules]] - goal.to(given.dtype)
    return errors.square() * binds


def constraint_violation(
    probabilities: Tensor, constraint: Constraint, *, squared: bool = True, detach_operands: bool = False
) -> Tensor:
    """`ConstraintViolation` for each rule: `(..., constraint.size)` gives `(..., len(constraint.rules))`."""
    probabilities, size = _checked(probabilities, constraint), constraint.size
    if detach_operands:
        # An input may be one rule's target and another's operand, so operands are read from a second copy.
        probabilities = torch.cat([probabilities.detach(), probabilities], dim=-1)
        constraint = Constraint(2 * size, tuple(replace(rule, target=size + rule.target) for rule in constraint.rules))
    distance: Tensor = constraint.violation(probabilities)
    return distance.square() if squared else distance


class FrechetCompatibility(Loss):
    """`(p - 1[m > 0.5]) ** 2` for each rule, where `p` is its target and `m` the mean of its Fréchet bounds.

    From "VQA-LOL: Visual Question Answering under the Lens of Logic" (Gokhale et al., ECCV 2020, arXiv 2002.08325).

    Only targets get a gradient. A one-way rule costs nothing unless both `m` and the operands' answers give its
    formula the value at which it binds.

    >>> from semlens.core import Atom, Rule
    >>> both = Constraint(3, (Rule(2, Atom(0) & Atom(1)),))
    >>> FrechetCompatibility()(torch.tensor([0.9, 0.8, 0.4]), both)  # bounds 0.7 to 0.8, so (0.4 - 1) ** 2
    tensor(0.3600)
    """

    def forward(self, probabilities: Tensor, constraint: Constraint) -> Tensor:
        return self.reduce(frechet_compatibility(probabilities, constraint))


class ConstraintViolation(Loss):
    """How far each rule's target lies outside its bounds (Fréchet, 1935), squared unless `squared` is false.

    The gradient moves the target and its operands towards each other, or with `detach_operands` only the target.

    >>> from semlens.core import Atom, Rule
    >>> both = Constraint(3, (Rule(2, Atom(0) & Atom(1)),))
    >>> ConstraintViolation()(torch.tensor([0.9, 0.8, 0.4]), both)  # bounds 0.7 to 0.8, so (0.7 - 0.4) ** 2
    tensor(0.0900)
    """

    def __init__(self, *, squared: bool = True, detach_operands: bool = False, reduction: Reduction = "mean") -> None:
        super().__init__(reduction)
        self.squared, self.detach_operands = squared, detach_operands

    def forward(self, probabilities: Tensor, constraint: Constraint) -> Tensor:
        return self.reduce(
            constraint_violation(probabilities, constraint, squared=self.squared, detach_operands=self.detach_operands)
        )


def _checked(probabilities: Tensor, constraint: Constraint) -> Tensor:
    check_shape("probabilities", probabilities, (..., constraint.size))
    check_probabilities("probabilities", probabilities)
    return precise(probabilities)
