"""SDRO: train on the transformations that the model finds hardest."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Literal, get_args

import torch
from torch import Tensor

from semlens.training.losses.base import Loss, Reduction, check_choice, check_shape, precise

Mode = Literal["sample", "group"]
Keys = Sequence[Hashable] | Tensor


def hardest(losses: Tensor, parents: Keys, transformations: Keys, mode: Mode, count: int | None = None) -> Tensor:
    """The indices of at most `count` transformed examples, by default as many as they have parents.

    "sample" takes the highest loss of each parent, hardest first. "group" takes the highest of every transformation,
    then the second highest of every one, and so on, hardest first within a round. Of equal losses the earlier wins.
    NaN counts as the highest, so that it is not hidden.

    >>> losses, parents = torch.tensor([0.9, 0.8, 0.1, 0.3]), ["dog", "dog", "cat", "cat"]
    >>> transformations = ["negation", "antonym", "negation", "antonym"]
    >>> [hardest(losses, parents, transformations, mode).tolist() for mode in ("sample", "group")]
    [[0, 3], [0, 1]]
    """
    check_choice("mode", mode, get_args(Mode))
    check_shape("losses", losses, ("examples",))
    parents, transformations = _values(parents), _values(transformations)
    if not len(losses) == len(parents) == len(transformations):
        raise ValueError(
            f"expected a parent and a transformation for each of {len(losses)} losses, "
            f"got {len(parents)} and {len(transformations)}"
        )
    if count is not None and count < 0:
        raise ValueError(f"expected a count of 0 or more, got {count}")
    keys = parents if mode == "sample" else transformations
    seen: Counter[Hashable] = Counter()
    rounds: dict[int, int] = {}
    for index in losses.detach().argsort(descending=True, stable=True).tolist():
        rounds[index] = seen[keys[index]]
        seen[keys[index]] += 1
    order = [index for index in sorted(rounds, key=rounds.__getitem__) if mode == "group" or rounds[index] == 0]
    return torch.tensor(order[: len(set(parents)) if count is None else count], dtype=torch.long, device=losses.device)


class SDRO(Loss):
    """The losses of the original examples, followed by those of the `hardest` transformed ones.

    From "Semantically Distributed Robust Optimization for Vision-and-Language Inference" (Gokhale et al., Findings of
    ACL 2022, arXiv 2110.07165).

    `fraction` is the paper's T: that share of the number of distinct `parents` is taken, rounded up.

    >>> originals, transformed = torch.tensor([0.1, 0.3]), torch.tensor([0.9, 0.8, 0.1, 0.3])
    >>> SDRO("sample")(originals, transformed, [0, 0, 1, 1], ["negation", "antonym"] * 2)  # 0.1, 0.3, 0.9 and 0.3
    tensor(0.4000)
    """

    def __init__(self, mode: Mode, fraction: float = 1.0, *, reduction: Reduction = "mean") -> None:
        super().__init__(reduction)
        check_choice("mode", mode, get_args(Mode))
        if not 0 <= fraction <= 1:
            raise ValueError(f"expected a fraction from 0 to 1, got {fraction}")
        self.mode, self.fraction = mode, fraction

    def forward(
        self, original_losses: Tensor, transformed_losses: Tensor, parents: Keys, transformations: Keys
    ) -> Tensor:
        check_shape("original_losses", original_losses, ("originals",))
        check_shape("transformed_losses", transformed_losses, ("examples",))
        parents = _values(parents)
        # 0.28 * 25 is a little over 7 in floating point.
        count = math.ceil(round(self.fraction * len(set(parents)), 9))
        chosen = hardest(transformed_losses, parents, transformations, self.mode, count)
        return self.reduce(torch.cat([precise(original_losses), precise(transformed_losses[chosen])]))


def _values(keys: Keys) -> list[Hashable]:
    """Tensors hash by identity, which would make each example a group of its own."""
    if isinstance(keys, Tensor):
        check_shape("parents and transformations", keys, ("examples",))
        return keys.tolist()
    return [key.item() if isinstance(key, Tensor) else key for key in keys]
