"""The paper's post-processing, on batches from -1 to 1. Gradients pass through each."""

import io

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from semlens.attribution.generators.source import as_bytes, scaled
from semlens.core import InputError

# The paper's ranges, from the mildest to the strongest.
_RANGES = {"blur": (1 / 3, 3), "crop": (1, 0.8), "noise": (0, 0.3), "jpeg": (95, 50)}
EDITS = (*_RANGES, "combination")


def check_edit(name: str | None) -> None:
    if name not in (None, *EDITS):
        raise InputError(f"There is no edit {name!r:.80}. Choose from: {', '.join(EDITS)}.")


def edited(images: Tensor, name: str | None, rng: np.random.Generator, strength: float = 1) -> Tensor:
    """`strength` is from 0 to 1. The combination makes each edit with a chance of one half."""
    for own, (mildest, strongest) in _RANGES.items():
        if name == own or (name == "combination" and rng.random() < 0.5):
            images = _EDITS[own](images, mildest + strength * (strongest - mildest), rng)
    return images


def edited_bytes(stack: Tensor, name: str | None, rng: np.random.Generator) -> Tensor:
    """At full strength. The combination is drawn anew for every few images."""
    return torch.cat([as_bytes(edited(scaled(own), name, rng)) for own in torch.split(stack, 16)]) if name else stack


def _blurred(images: Tensor, deviation: float, rng: np.random.Generator) -> Tensor:
    places = (torch.arange(side, device=images.device) for side in images.shape[2:])
    down, along = ((-(((own[:, None] - own) / deviation) ** 2) / 2).softmax(1) for own in places)
    return down @ images @ along.T


def _cropped(images: Tensor, share: float, rng: np.random.Generator) -> Tensor:
    """To the middle, and enlarged again."""
    top, left = (round(side * (1 - share) / 2) for side in images.shape[2:])
    middle = images[..., top : images.shape[2] - top, left : images.shape[3] - left]
    return functional.interpolate(middle, images.shape[2:], mode="bilinear")


def _noisy(images: Tensor, deviation: float, rng: np.random.Generator) -> Tensor:
    return images + deviation * torch.from_numpy(rng.standard_normal(images.shape, np.float32)).to(images.device)


def _compressed(images: Tensor, quality: float, rng: np.random.Generator) -> Tensor:
    """By the real codec, which the gradient passes by."""
    decoded = []
    for pixels in as_bytes(images).permute(0, 2, 3, 1).squeeze(3).cpu().numpy():
        Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=round(quality))
        decoded.append(np.atleast_3d(np.asarray(Image.open(buffer, formats=["JPEG"]))))
    stack = torch.from_numpy(np.stack(decoded)).permute(0, 3, 1, 2).to(images.device)
    return images + (scaled(stack) - images).detach()


_EDITS = {"blur": _blurred, "crop": _cropped, "noise": _noisy, "jpeg": _compressed}
