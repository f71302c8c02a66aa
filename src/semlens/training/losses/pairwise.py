"""Pairwise consistency: a mutation should move the prediction as far as it moves the right answer."""

from torch import Tensor

from semlens.core import Constraint
from semlens.training.losses.base import Loss, check_shape, unit


def pairs(constraint: Constraint) -> list[tuple[int, int]]:
    """The indices of the original and the mutant, for each rule whose formula has one atom.

    >>> from semlens.core import Atom, Rule
    >>> pairs(Constraint(4, (Rule(2, ~Atom(0)), Rule(3, Atom(0) & Atom(1)))))
    [(0, 2)]
    """
    return [(atoms[0], rule.target) for rule in constraint.rules if len(atoms := rule.formula.atoms()) == 1]


def pairwise_consistency(gold: Tensor, gold_mutant: Tensor, predicted: Tensor, predicted_mutant: Tensor) -> Tensor:
    """`PairwiseConsistency` for each pair: vectors of shape `(..., size)` give `(...)`."""
    check_shape("gold", gold, (..., "size"))
    check_shape("gold_mutant", gold_mutant, gold.shape)
    check_shape("predicted", predicted, (*gold.shape[:-1], "size"))
    check_shape("predicted_mutant", predicted_mutant, predicted.shape)
    return (_cosine(gold, gold_mutant) - _cosine(predicted, predicted_mutant)).abs()


class PairwiseConsistency(Loss):
    """`|cos(gold, gold_mutant) - cos(predicted, predicted_mutant)|` for each pair of an original and its mutant.

    From "MUTANT: A Training Paradigm for Out-of-Distribution Generalization in Visual Question Answering"
    (Gokhale et al., EMNLP 2020, arXiv 2009.08566).

    Vectors are `(..., size)`, and the gold ones may differ in size from the predicted. All four get a gradient.

    >>> import torch
    >>> yes, no = torch.eye(2)
    >>> PairwiseConsistency()(yes, no, yes, yes)  # the answer changed and the prediction did not: |0 - 1|
    tensor(1.)
    """

    def forward(self, gold: Tensor, gold_mutant: Tensor, predicted: Tensor, predicted_mutant: Tensor) -> Tensor:
        return self.reduce(pairwise_consistency(gold, gold_mutant, predicted, predicted_mutant))


def _cosine(first: Tensor, second: Tensor) -> Tensor:
    return (unit(first) * unit(second)).sum(-1)
