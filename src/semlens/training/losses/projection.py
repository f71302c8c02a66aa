"""Answer projection: a feature should lie nearest to the meaning of its answer."""

import torch
from torch import Tensor

from semlens.training.losses.base import Loss, Perceptron, Reduction, check_shape, cross_entropy, unit


def answer_projection(features: Tensor, answer_vectors: Tensor, targets: Tensor, temperature: float = 1.0) -> Tensor:
    """`AnswerProjection` for each of the `features`, where they and the answers are already in one space.

    >>> answer_projection(torch.tensor([2.0, 0.0]), torch.eye(2), torch.tensor(0))  # -log(e / (e + 1))
    tensor(0.3133)
    """
    _check_temperature(temperature)
    check_shape("answer_vectors", answer_vectors, ("answers", "size"))
    check_shape("features", features, (..., answer_vectors.shape[-1]))
    with torch.autocast(features.device.type, enabled=False):
        directions = unit(features)
        cosines = directions @ unit(answer_vectors).to(directions.dtype).T
    return cross_entropy(cosines / temperature, targets, "targets")


class AnswerProjection(Loss):
    """Cross-entropy over the cosines between a projected feature and every projected answer vector.

    From "MUTANT: A Training Paradigm for Out-of-Distribution Generalization in Visual Question Answering"
    (Gokhale et al., EMNLP 2020, arXiv 2009.08566).

    `features` are `(..., feature_size)` and `answer_vectors` are `(answers, answer_size)`. `targets` are integer
    indices `(...)`, or floating scores `(..., answers)`, which are scaled to sum to one. Give the module's parameters
    to the optimiser.

    >>> loss = AnswerProjection(feature_size=8, answer_size=4)
    >>> loss(torch.randn(2, 8), torch.ones(3, 4), torch.tensor([0, 2])).detach()  # three answers alike: log 3
    tensor(1.0986)
    """

    def __init__(
        self,
        feature_size: int,
        answer_size: int,
        size: int = 300,
        temperature: float = 1.0,
        *,
        reduction: Reduction = "mean",
    ) -> None:
        super().__init__(reduction)
        _check_temperature(temperature)
        self.temperature = temperature
        self.features, self.answers = Perceptron(feature_size, size, size), Perceptron(answer_size, size, size)

    def project_features(self, features: Tensor) -> Tensor:
        """`(..., feature_size)` to `(..., size)`."""
        projected: Tensor = self.features(features, "features")
        return projected

    def project_answers(self, answer_vectors: Tensor) -> Tensor:
        """`(..., answer_size)` to `(..., size)`."""
        projected: Tensor = self.answers(answer_vectors, "answer_vectors")
        return projected

    def forward(self, features: Tensor, answer_vectors: Tensor, targets: Tensor) -> Tensor:
        check_shape("answer_vectors", answer_vectors, ("answers", self.answers.hidden.in_features))
        features, answer_vectors = self.project_features(features), self.project_answers(answer_vectors)
        return self.reduce(answer_projection(features, answer_vectors, targets, self.temperature))


def _check_temperature(temperature: float) -> None:
    if not temperature > 0:
        raise ValueError(f"expected a temperature above 0, got {temperature}")
