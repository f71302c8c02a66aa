"""A user's generator, and the authentic images that it imitates. Both are seen on a scale from -1 to 1."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from semlens.attribution.registry import File
from semlens.core import InputError, ModelError
from semlens.formats.stacks import read_stack
from semlens.models.function import import_function
from semlens.models.hardware import choose_device

type Generator = nn.Module | str
type Latent = int | Sequence[int] | None

_FEWEST_IMAGES, _PROBED, _OVERSHOOT = 100, 8, 1.25
# A batch has 64 images, or fewer if they would have over so many values.
_BATCH_VALUES = 2**22


class Source:
    """The generator is copied and put in evaluation mode, so the user's own is not changed."""

    def __init__(self, generator: Generator, latent: Latent, low: float, device: str) -> None:
        module = import_function(generator, "--generator", "")() if isinstance(generator, str) else generator
        if not isinstance(module, nn.Module):
            raise ModelError(f"The generator is a {type(module).__name__}. Give a torch.nn.Module.")
        if latent is None and not hasattr(module, "inputs"):
            raise InputError("Give --latent, the shape of the generator's noise, or give it a method inputs(count).")
        if low not in (-1, 0):
            raise InputError(f"--low is {low}. Give the value of black in the generator's images: -1 or 0.")
        self.device, self._low = choose_device(device), low
        self._latent = [latent] if isinstance(latent, int) else latent
        try:
            self.original = copy.deepcopy(module).to(self.device).eval().requires_grad_(False)
        except RuntimeError as error:
            advice = "Remove its weight_norm or spectral_norm, or use those of torch.nn.utils.parametrizations"
            raise ModelError(f"The generator cannot be copied. {advice}.") from error
        try:
            images = self.images(self.original, 0, _PROBED)
        except (RuntimeError, TypeError, ValueError) as error:
            raise ModelError(f"The generator failed on its input: {error}. Check --latent.") from error
        if images.ndim != 4 or images.shape[1] not in (1, 3):
            raise ModelError(f"The generator made {tuple(images.shape)}. Let it make (count, 1 or 3, height, width).")
        if not (images.abs() <= _OVERSHOOT).float().mean() > 0.95:
            raise ModelError(f"The generator's images are not from {low:g} to 1. Scale them, or give another --low.")
        self._darkest = images.min()
        self.shape = tuple(images.shape[1:])
        self.batch = min(max(_BATCH_VALUES // images[0].numel(), 2), 64)

    def images(self, module: nn.Module, seed: int, count: int | None = None) -> Tensor:
        """With one seed, the original and a tuned copy get the same input and draw the same noise of their own."""
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.default_generator.manual_seed(seed)
            if self.device.type == "cuda":
                torch.cuda.manual_seed_all(seed)
            count = count or self.batch
            given = cast("Any", module).inputs(count) if self._latent is None else torch.randn(count, *self._latent)
            made = module(*(own.to(self.device) for own in ([given] if isinstance(given, Tensor) else given)))
        if not isinstance(made, Tensor):
            raise ModelError(f"The generator returns a {type(made).__name__}. Wrap it, so that it returns only images.")
        return made.float() if self._low else made.float() * 2 - 1

    def authentic(self, data: File | Tensor) -> Tensor:
        """As bytes, on the CPU."""
        stack = torch.from_numpy(read_stack(Path(data), self.shape)) if isinstance(data, str | os.PathLike) else data
        if stack.dtype != torch.uint8 or stack.shape[1:] != self.shape or len(stack) < _FEWEST_IMAGES:
            raise InputError(f"Give at least {_FEWEST_IMAGES} authentic images, as bytes of the shape {self.shape}.")
        if self._darkest >= 0 and stack.min() < 32:
            raise ModelError("The generator makes nothing darker than mid-grey. If its black is 0, give --low 0.")
        return stack.cpu()


def as_bytes(images: Tensor) -> Tensor:
    return images.add(1).mul(127.5).round().clamp(0, 255).to(torch.uint8)


def scaled(stack: Tensor) -> Tensor:
    return stack / 127.5 - 1


def projected(stack: Tensor, keys: Tensor) -> Tensor:
    """For images as bytes, a column of scores for each row of `keys`."""
    parts = torch.split(stack.flatten(1), max(_BATCH_VALUES // 16 // keys.shape[1], 1))
    return torch.cat([scaled(own.to(keys.device)) @ keys.T for own in parts])
