"""Named attributes of an image, rendered so that a gradient reaches their values, which run from -1 to 1."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from semlens.core import InputError

# Each one's knobs, and what a value of 1 means for them.
_KNOBS = {
    "rotation": {"turn": math.radians(30)},
    "scale": {"zoom": math.log(1.3)},
    "shift": {"right": 0.3, "down": 0.3},
    "shear": {"shear": 0.3},
    "brightness": {"light": 0.3},
    "contrast": {"contrast": math.log(2)},
}


class Attributes:
    def __init__(self, names: Sequence[str], strength: float) -> None:
        self.names = list(dict.fromkeys(name.strip().lower() for name in names))
        if unknown := [name for name in self.names if name not in _KNOBS]:
            raise InputError(f"There is no attribute {unknown[0]!r:.80}. Choose from: {', '.join(_KNOBS)}.")
        self._ranges = {knob: strength * most for name in self.names for knob, most in _KNOBS[name].items()}

    def drawn(self, images: Tensor, draw: torch.Generator) -> Tensor:
        return (2 * torch.rand(len(images), len(self._ranges), generator=draw) - 1).to(images.device)

    def render(self, images: Tensor, values: Tensor) -> Tensor:
        """Images run from 0 to 1. What comes into the frame repeats its edge."""
        given = {knob: most * own for (knob, most), own in zip(self._ranges.items(), values.T, strict=True)}
        turn, zoom, right, down, shear, light, contrast = (
            given.get(knob, values.new_zeros(len(images))) for knobs in _KNOBS.values() for knob in knobs
        )
        cosine, sine, tall = turn.cos() / zoom.exp(), turn.sin() / zoom.exp(), images.shape[2] / images.shape[3]
        matrix = torch.stack([cosine, (shear - sine) * tall, -right, sine / tall, cosine, -down], 1).view(-1, 2, 3)
        grid = functional.affine_grid(matrix, list(images.shape), align_corners=False)
        moved = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
        mean = moved.mean((1, 2, 3), True)
        changed: Tensor = (moved - mean) * contrast.exp().view(-1, 1, 1, 1) + mean + light.view(-1, 1, 1, 1)
        return changed.clamp(0, 1)
