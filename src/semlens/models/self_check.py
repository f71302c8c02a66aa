"""The check at load: a fast path is used only if it reproduces the plain one on this model and machine."""

import logging
from collections.abc import Callable

import torch
from PIL import Image
from torch import Tensor

QUESTIONS = (
    "Is there a red square?",
    "Is it true that there is no dog, or there is a blue sky above a field?",
)

_log = logging.getLogger(__name__)


def test_card() -> Image.Image:
    """A red square on a gradient. It is not square itself, so that image positions are put to the test."""
    image = Image.linear_gradient("L").resize((280, 196)).convert("RGB")
    image.paste((220, 30, 30), (40, 50, 130, 140))
    return image


def runs(step: Callable[[], object]) -> bool:
    try:
        step()
    except Exception:  # An architecture that does not support a path may fail anywhere inside it.
        _log.debug("A fast path does not run on this model", exc_info=True)
        return False
    return True


def reproduces(compute: Callable[[], Tensor], expected: Tensor, dtype: torch.dtype) -> bool:
    """Whether `compute` runs, and gives the logits `expected` up to the rounding of `dtype`."""
    difference = -expected
    if not runs(lambda: difference.add_(compute())):
        return False
    error = float((difference.std(-1) / expected.std(-1)).max())
    _log.debug("A fast path differs from the plain one by %.2g of the logits' spread", error)
    # On SmolVLM, bfloat16 rounding gives 0.02 to 0.04, and a leak between questions over 0.3.
    return error < (1e-3 if dtype == torch.float32 else 0.08)
