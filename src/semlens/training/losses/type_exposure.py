"""Type exposure: know what kind of answer a question wants before choosing one."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from semlens.core import YES_NO, YES_OR_NO
from semlens.language.words import tags
from semlens.models.normalising import with_digits
from semlens.training.losses.base import Loss, Perceptron, Reduction, check_probabilities, check_shape, cross_entropy

ANSWER_TYPES = (YES_OR_NO, "number", "colour", "other")
_BESIDE_COLOURS = frozenset({"and", "light", "dark", "pale", "bright"})


def answer_type(answer: str) -> int:
    """The place in `ANSWER_TYPES` of a short English answer.

    >>> [ANSWER_TYPES[answer_type(text)] for text in ("Yes.", "twenty-one", "black and white", "white house")]
    ['yes/no', 'number', 'colour', 'other']
    """
    text = with_digits(answer)
    words = [word for word in text.split() if word not in _BESIDE_COLOURS]
    is_colour = bool(words) and all("COLOUR" in tags(word) for word in words)
    return [text in YES_NO, re.fullmatch(r"(\d*\.)?\d+", text) is not None, is_colour, True].index(True)


class TypeExposure(Loss):
    """The cross-entropy of a head that predicts the type of the answer, and a gate on answers of other types.

    From "MUTANT: A Training Paradigm for Out-of-Distribution Generalization in Visual Question Answering"
    (Gokhale et al., EMNLP 2020, arXiv 2009.08566).

    `answer_types` gives the type of each answer in the vocabulary, or just the number of types if `gate` is not
    wanted. `features` are `(..., feature_size)`, and `types` are integer indices `(...)` or floating scores
    `(..., types)`. Give the module's parameters to the optimiser.

    >>> exposure = TypeExposure(8, torch.tensor([answer_type(text) for text in ("yes", "no", "2", "red", "dog")]))
    >>> features = torch.randn(2, 8)
    >>> exposure(features, torch.tensor([0, 2])).shape, exposure.gate(features, torch.rand(2, 5)).shape
    (torch.Size([]), torch.Size([2, 5]))
    """

    answer_types: Tensor | None

    def __init__(
        self, feature_size: int, answer_types: Tensor | Sequence[int] | int, *, reduction: Reduction = "mean"
    ) -> None:
        super().__init__(reduction)
        types = torch.as_tensor(answer_types)
        if types.ndim:
            check_shape("answer_types", types, ("answers",))
        if types.is_floating_point() or not types.numel() or types.min() < (0 if types.ndim else 1):
            raise ValueError(
                f"expected answer_types to be a number of types, or an integer from 0 for each answer, got {types}"
            )
        self.register_buffer("answer_types", types.long().clone() if types.ndim else None)
        self.head = Perceptron(feature_size, feature_size, int(types.max()) + 1 if types.ndim else int(types))

    def logits(self, features: Tensor) -> Tensor:
        """`(..., feature_size)` to `(..., types)`."""
        logits: Tensor = self.head(features, "features")
        return logits

    def forward(self, features: Tensor, types: Tensor) -> Tensor:
        return self.reduce(cross_entropy(self.logits(features), types, "types"))

    def gate(self, features: Tensor, answer_scores: Tensor) -> Tensor:
        """Scores from 0 to 1, of shape `(..., answers)`, each times the probability of its answer's type."""
        if self.answer_types is None:
            raise ValueError("gate needs each answer's type: give answer_types as a tensor, not as a number of types")
        logits = self.logits(features)
        check_shape("answer_scores", answer_scores, (*features.shape[:-1], len(self.answer_types)))
        check_probabilities("answer_scores", answer_scores)
        return answer_scores * logits.softmax(-1)[..., self.answer_types]
