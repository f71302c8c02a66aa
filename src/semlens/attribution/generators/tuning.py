"""`watermark tune`."""

import copy
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.attribution.generators.checking import figures
from semlens.attribution.generators.continuing import unfinished
from semlens.attribution.generators.edits import check_edit, edited
from semlens.attribution.generators.issuing import MARGIN, as_rows, issued
from semlens.attribution.generators.planes import add_shift
from semlens.attribution.generators.source import Generator, Latent, Source, projected
from semlens.attribution.generators.weights import save_weights
from semlens.attribution.registry import File, opened
from semlens.core import InputError, ModelError
from semlens.runtime import progress_bar

STEPS, RATE = 300, 1e-3
# The weights of the squared distance from the original's image, and of the hinge after an edit.
_FIDELITY, _ROBUSTNESS = 0.02, 3
_CHECKED = 1000


def watermark_tune(
    registry: File,
    name: str,
    generator: Generator,
    data: File | Tensor,
    out: File,
    *,
    latent: Latent = None,
    low: float = -1,
    robust: str | None = None,
    steps: int = STEPS,
    rate: float = RATE,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> dict[str, Any]:
    """Fine-tune a copy of a generator so that its images bear the owner's key, and write its weights to `out`.

    The generator is a torch module, or "file.py:function" that returns one. It is given normal noise of the shape
    `latent`, or else what its method `inputs(count)` returns, and makes images from `low` to 1. `data` are the
    authentic images. `robust` names an edit to withstand. Returns what `watermark_check` does, for this one generator.
    If it is stopped, the same call continues.
    """
    check_edit(robust)
    if steps < 1 or not 0 < rate < 1 or seed < 0:
        raise InputError("Give --steps of at least 1, a --rate between 0 and 1, and a --seed of at least 0.")
    if Path(out).exists() or Path(out).suffix != ".safetensors":
        raise InputError(f"--out is {out}. Give a new file that ends in .safetensors.")
    if not os.access(next(own for own in Path(out).absolute().parents if own.exists()), os.W_OK):
        raise InputError(f"Cannot write {out}. Choose another place.")
    began, source = time.perf_counter(), Source(generator, latent, low, device)
    tuned = copy.deepcopy(source.original)
    weights = [own.requires_grad_() for own in tuned.parameters() if own.is_floating_point()]
    if not source.images(tuned, 0, 2).requires_grad:
        raise ModelError("No gradient reaches the generator's weights. Take out its no_grad, or use `watermark mark`.")
    name, planes = issued(registry, name, source, authentic := source.authentic(data), robust)
    keys = as_rows((own.key for own in planes.values()), source)
    own, rng = list(planes).index(name), np.random.default_rng(seed)
    draws = rng.integers(2**62, size=steps).tolist()
    others = keys[torch.arange(len(keys)) != own]
    # The first condition: the shift carries even the authentic image that is farthest behind across the plane.
    needed = MARGIN - projected(authentic, keys[own, None]).min()

    adam = torch.optim.Adam(weights, rate)
    decided_by = [robust, steps, rate, seed, latent, low], [keys[own], needed, *source.original.state_dict().values()]
    with (
        unfinished(Path(out), tuned, adam, rng, *decided_by) as kept,
        progress_bar("Tuning", steps, progress, kept.step) as advance,
    ):
        for step, draw in enumerate(draws[kept.step :], kept.step):
            kept.reached(step)
            adam.param_groups[0]["lr"] = rate * (1 - 0.95 * step / steps)
            images = source.images(tuned, draw)
            shifts = (images - source.images(source.original, draw)).flatten(1)
            loss = (needed - shifts @ keys[own]).relu() + _FIDELITY * shifts.square().sum(1)
            loss = loss + (shifts @ others.T).relu().sum(1)
            if robust:
                seen = edited(images, robust, rng, rng.random() ** 0.25).flatten(1)
                loss = (
                    loss
                    + _ROBUSTNESS * (2 * MARGIN - seen @ keys[own]).relu()
                    + (MARGIN / 2 + seen @ others.T).relu().sum(1)
                )
            adam.zero_grad()
            torch.autograd.backward(loss.mean())
            adam.step()
            advance()

        if not loss.isfinite().all():
            raise ModelError("The generator's images are no longer finite. Give a lower --rate.")
        result = figures(source, [(name, tuned)], planes, authentic, robust, _CHECKED, seed)
        with opened(registry, "write") as database:
            add_shift(database, shifts.detach().mean(0).cpu().numpy())
        save_weights(Path(out), tuned, name)
    return {"owner": name, "out": os.fspath(out), **result, "seconds": round(time.perf_counter() - began, 1)}
