"""The check at load: a fast path is used only if it reproduces the plain one on this model and machine."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch
import transformers
from PIL import Image
from torch import Tensor

from semlens.core.places import cache_folder
from semlens.models.checkpoint import Checkpoint

QUESTIONS = (
    "Is there a red square?",
    "Is it true that there is no dog, or there is a blue sky above a field?",
)

_log = logging.getLogger(__name__)


class Verdict(NamedTuple):
    sharing: str
    tuned: bool
    read: str


class Record:
    """A check takes seconds, so what it found of a published model on a CPU is kept until anything in it changes."""

    def __init__(self, checkpoint: Checkpoint, may_tune: bool) -> None:
        self._path = None
        if may_tune and checkpoint.device.type == "cpu" and not Path(checkpoint.name).is_dir():
            code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
            steering = sorted(own for own in os.environ.items() if own[0].startswith(("ONEDNN", "DNNL", "ATEN", "MKL")))
            machine = torch.__version__, transformers.__version__, dict(torch.cpu.get_capabilities()), steering
            key = repr((checkpoint.revision, checkpoint.options, checkpoint.dtype, machine, code))
            self._path = cache_folder() / "checks-1" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"

    def read(self) -> Verdict | None:
        with suppress(OSError, ValueError):
            return msgspec.json.decode(self._path.read_bytes(), type=Verdict) if self._path else None
        return None

    def write(self, verdict: Verdict) -> None:
        if self._path:
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.write_bytes(msgspec.json.encode(verdict))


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
