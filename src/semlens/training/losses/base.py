"""What the losses share: reduction, precision, checks and small layers."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Literal, get_args

import torch
from torch import Tensor, nn

Reduction = Literal["mean", "sum", "none"]
# How far rounding in bfloat16 may carry a probability outside 0 to 1.
_ROUNDING = 0.01


class Loss(nn.Module):
    """A module whose terms are averaged, summed or returned as they are."""

    def __init__(self, reduction: Reduction = "mean") -> None:
        super().__init__()
        check_choice("reduction", reduction, get_args(Reduction))
        self.reduction = reduction

    def reduce(self, terms: Tensor) -> Tensor:
        if self.reduction == "none":
            return terms
        # The mean of nothing is NaN, where the sum is a zero that still has a gradient.
        return terms.mean() if self.reduction == "mean" and terms.numel() else terms.sum()


class Perceptron(nn.Module):
    """Two linear layers with a GELU between, which take any floating type and give at least float32."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)

    def forward(self, vectors: Tensor, name: str) -> Tensor:
        check_shape(name, vectors, (..., self.hidden.in_features))
        return precise(self.output(nn.functional.gelu(self.hidden(vectors.to(self.hidden.weight.dtype)))))


def precise(values: Tensor) -> Tensor:
    """In float32, unless they are in float64."""
    return values if values.dtype == torch.float64 else values.float()


def unit(vectors: Tensor) -> Tensor:
    """Scaled to length one. A zero vector stays, where dividing by an epsilon would give it a huge gradient."""
    vectors = precise(vectors)
    length: Tensor = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors / length.masked_fill(length == 0, 1)


def cross_entropy(logits: Tensor, targets: Tensor, name: str) -> Tensor:
    """For each row, against an index or against scores. Scores are scaled to sum to one; all zeros cost nothing."""
    logs, classes = logits.log_softmax(-1), logits.shape[-1]
    targets = targets.to(logits.device)
    # A tensor made from an empty list of indices is floating too.
    if targets.is_floating_point() and not (targets.numel() == 0 and targets.ndim < logits.ndim):
        check_shape(f"{name}, as scores,", targets, logits.shape)
        if (targets < 0).any():
            raise ValueError(f"expected {name} to be scores of 0 or more, got {targets.min().item():g}")
        scores = precise(targets)
        total = scores.sum(-1)
        return -(scores * logs).sum(-1) / total.masked_fill(total == 0, 1)
    check_shape(f"{name}, as indices,", targets, logits.shape[:-1])
    if (outside := (targets < 0) | (targets >= classes)).any():
        raise ValueError(f"expected {name} from 0 to {classes - 1}, got {targets[outside][0].item()}")
    return -logs.gather(-1, targets.long().unsqueeze(-1)).squeeze(-1)


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"expected {name} to be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_shape(name: str, values: Tensor, shape: Sequence[int | str | EllipsisType]) -> None:
    """A string in `shape` names a dimension of any size, and a leading `...` stands for any number of them."""
    sizes = [size for size in shape if size is not ...]
    actual = values.shape[-len(sizes) :] if ... in shape else values.shape
    if len(actual) != len(sizes) or any(isinstance(a, int) and a != b for a, b in zip(sizes, actual, strict=True)):
        expected = ", ".join("..." if size is ... else str(size) for size in shape) + "," * (len(shape) == 1)
        raise ValueError(f"expected {name} of shape ({expected}), got {tuple(values.shape)}")


def check_probabilities(name: str, values: Tensor) -> None:
    """Logits would give a loss that looks plausible and is wrong. NaN passes, for a gradient scaler to skip."""
    if (outside := (values.detach() - 0.5).abs() > 0.5 + _ROUNDING).any():
        raise ValueError(
            f"expected {name} from 0 to 1, got {values[outside][0].item():g}: pass logits through sigmoid or softmax"
        )
