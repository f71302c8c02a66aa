"""Issuing a key: data-compliant, and at right angles to all earlier ones, which stay as they are."""

import hashlib
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from semlens.attribution.generators.edits import edited, edited_bytes
from semlens.attribution.generators.planes import Plane, add_plane, read_planes, read_shifts
from semlens.attribution.generators.source import Source, as_bytes, projected, scaled
from semlens.attribution.pattern import Array
from semlens.attribution.registry import File, opened, read_keys
from semlens.core import InputError

MARGIN = 0.5
_FEWEST_ROUNDS, _ROUNDS, _STEPS, _RATE, _SLOWING = 8, 40, 20, 0.15, 0.8
# A round works on so many of the nearest images, of which the hinge takes the worst few, and as many of all.
_SAMPLED, _OUTLIERS = 512, 8
# The weights of the hinge, of the images' depth, of its spread, and of the hinge on edited images.
_HINGE, _PULL, _SPREAD, _EDITED_WEIGHT = 5, 0.5, 3, 3
# After the fewest rounds, the wishes ease by this much a round until the key is compliant.
_EASING = 0.8
# A robust key is blurred by this strength, since finer patterns outlast no edit.
_SMOOTHING = 0.15
_GENERATED_BATCHES, _MOST_HELD_OUT = 64, 10_000


def issued(
    registry: File, name: str, source: Source, authentic: Tensor, robust: str | None
) -> tuple[str, dict[str, Plane]]:
    """The owner's name as it is registered, and all planes, with the owner's among them."""
    keys = read_keys(registry).only(name)
    with opened(registry) as database:
        planes, shifts = read_planes(database), read_shifts(database)
    if planes and (shape := next(iter(planes.values())).key.shape) != source.shape:
        raise InputError(f"{registry} serves generators of the shape {shape}, not {source.shape}. Begin another.")
    if (name := keys.names[0]) in planes:
        return name, planes

    order = torch.randperm(len(authentic), generator=torch.Generator().manual_seed(0))
    held_out, fitted = order.tensor_split([min(len(order) // 10, _MOST_HELD_OUT)])
    generated = [as_bytes(source.images(source.original, seed)).cpu() for seed in range(_GENERATED_BATCHES)]
    behind = torch.cat([authentic[fitted], *generated])
    stream = hashlib.shake_256(b"semlens plane 1" + keys.secrets).digest(authentic[0].numel())
    start = scaled(torch.tensor(np.frombuffer(stream, np.uint8), device=source.device))
    while name not in planes:
        earlier = as_rows((own.key for own in planes.values()), source)
        key = _fitted(start, earlier, as_rows(shifts, source), behind, robust)
        scores = projected(authentic[held_out], key[None])[:, 0]
        with opened(registry, "write") as database:
            # If another was issued meanwhile, this one is fitted again.
            planes = read_planes(database)
            if len(planes) == len(earlier):
                planes[name] = Plane(key.view(source.shape).cpu().numpy(), scores.cpu().numpy())
                add_plane(database, name, planes[name])
    return name, planes


def as_rows(arrays: Iterable[Array], source: Source) -> Tensor:
    return torch.tensor(np.array(list(arrays), np.float32), device=source.device).view(-1, int(np.prod(source.shape)))


def _fitted(start: Tensor, earlier: Tensor, shifts: Tensor, behind: Tensor, robust: str | None) -> Tensor:
    """A hinge puts the nearest images behind the plane. The rest are wishes: that all stay shallow, since their depth
    is the shift that will be needed, and that neither earlier generators' shifts nor edits carry them across."""

    def key() -> Tensor:
        lasting = free
        if robust:
            lasting = edited(free.view(1, *behind.shape[1:]), "blur", rng, easing * _SMOOTHING).flatten()
        return torch.nn.functional.normalize(lasting - earlier @ lasting @ earlier, dim=0)

    def rows(stack: Tensor) -> Tensor:
        return scaled(stack.to(free.device)).flatten(1)

    free, rng, easing = (start / start.norm()).requires_grad_(), np.random.default_rng(0), 1.0
    adam = torch.optim.Adam([free], betas=(0.8, 0.9))  # With a longer memory, the first steep hinge stalls it.
    changed = rows(edited_bytes(behind[:_SAMPLED], robust, rng)) if robust else None
    for turn in range(_ROUNDS):
        scores, order = (own.cpu() for own in projected(behind, key().detach()[None])[:, 0].sort())
        if turn >= _FEWEST_ROUNDS and scores[-1] <= -MARGIN / 2:
            return key().detach()
        nearest, usual = rows(behind[order[-_SAMPLED:]]), rows(behind[order[:: -(-len(order) // _SAMPLED)]])
        easing = _EASING ** max(turn - _FEWEST_ROUNDS, 0)
        adam.param_groups[0]["lr"] = _RATE * _SLOWING ** min(turn, _FEWEST_ROUNDS) * easing**0.25 / len(free) ** 0.5
        for _ in range(_STEPS):
            own = key()
            depths = usual @ -own
            wishes = _PULL * (depths.mean() + _SPREAD * depths.std()) + (shifts @ own - MARGIN / 4).relu().sum()
            if changed is not None:
                wishes = wishes + _EDITED_WEIGHT * (MARGIN + changed @ own).relu().mean()
            hinge = (MARGIN + nearest @ own).relu().topk(_OUTLIERS).values.mean()
            adam.zero_grad()
            torch.autograd.backward(_HINGE * hinge + easing * wishes)
            adam.step()
            free.data /= free.data.norm()
    raise InputError(
        f"No plane at right angles to the {len(earlier)} earlier ones has all these images behind it. The method "
        "needs images that have much in common, such as a background. For others, use `watermark mark`."
    )
