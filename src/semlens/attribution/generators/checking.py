"""`watermark check`: how well tuned generators are told apart, as measured and as the sufficient conditions bound it.

A tuned image is the original's plus a shift. Take its scores on the keys to be normal, with the measured means and
deviations. Its own key fires unless the score is under the depth of the farthest authentic image, and another stays
silent unless its score is over the depth of the nearest. If each of these is t deviations away, it happens with a
chance of at most δ / 2, where δ = exp(-t² / 2). A share of the authentic images may be set aside as outliers, and
twice that share is then added to δ. With none, these are the paper's conditions.
"""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semlens.attribution.generators.edits import check_edit, edited_bytes
from semlens.attribution.generators.issuing import as_rows
from semlens.attribution.generators.planes import Plane, read_planes
from semlens.attribution.generators.source import Generator, Latent, Source, as_bytes, projected
from semlens.attribution.generators.weights import load_weights
from semlens.attribution.registry import File, opened
from semlens.core import InputError

COUNT = 2000


def watermark_check(
    registry: File,
    weights: File | Sequence[File],
    generator: Generator,
    data: File | Tensor,
    *,
    latent: Latent = None,
    low: float = -1,
    edit: str | None = None,
    count: int = COUNT,
    seed: int = 0,
    device: str = "auto",
) -> dict[str, Any]:
    """Measure the files that `watermark_tune` wrote from this generator, on `count` images each, after any `edit`.

    Gives `distinguishability`, `attributability`, the mean `shift`, and under `conditions` the bounds for unedited
    images. `generators` has the figures of each.
    """
    check_edit(edit)
    if count < 2 or seed < 0 or not weights:
        raise InputError("Give at least one file of weights, a --count of at least 2, and a --seed of at least 0.")
    source = Source(generator, latent, low, device)
    with opened(registry) as database:
        planes = read_planes(database)

    def loaded() -> Iterator[tuple[str, nn.Module]]:
        tuned = copy.deepcopy(source.original)
        for path in [weights] if isinstance(weights, str | os.PathLike) else weights:
            if (owner := load_weights(Path(path), tuned)) not in planes or planes[owner].key.shape != source.shape:
                raise InputError(f"{path} was not tuned with {registry}. Give its own registry.")
            yield owner, tuned

    return figures(source, loaded(), planes, source.authentic(data), edit, count, seed)


@torch.no_grad()
def figures(
    source: Source,
    generators: Iterable[tuple[str, nn.Module]],
    planes: dict[str, Plane],
    authentic: Tensor,
    edit: str | None,
    count: int,
    seed: int,
) -> dict[str, Any]:
    """Images are rounded to bytes, as in a file. The edit is made to the authentic ones too."""
    rng, rows = np.random.default_rng([seed, 1]), []
    keys = as_rows((own.key for own in planes.values()), source)

    def fired(stack: Tensor) -> Tensor:
        return projected(edited_bytes(stack, edit, rng), keys) > 0

    depths = (-projected(authentic, keys)).sort(0).values
    silent = ~fired(authentic[:: max(len(authentic) // count, 1)])
    for name, tuned in generators:
        own, seen, moves, total = list(planes).index(name), [], [], torch.zeros_like(keys[0])
        for draw in rng.integers(2**62, size=-(-count // source.batch)).tolist():
            images = source.images(tuned, draw)
            shifts = (images - source.images(source.original, draw)).flatten(1)
            total += shifts.sum(0)
            moves.append(shifts @ keys.T)
            seen.append(fired(as_bytes(images)))
        firing, moved = torch.cat(seen), torch.cat(moves)
        rows.append(
            {
                "owner": name,
                "distinguishability": float(firing[:, own].float().mean() + silent[:, own].float().mean()) / 2,
                "attributability": float((firing[:, own] & (firing.sum(1) == 1)).float().mean()),
                "shift": float(total.norm()) / len(moved),
                "compliance": float((depths[:, own] > 0).float().mean()),
                "delta": _delta(depths, moved, own),
            }
        )
    means = {
        key: float(np.mean([row[key] for row in rows])) for key in ("distinguishability", "attributability", "shift")
    }
    return means | {"keys": len(keys), "edit": edit, "conditions": _conditions(rows, keys), "generators": rows}


def _delta(depths: Tensor, moved: Tensor, own: int) -> float:
    """For the worst key, with its best number of outliers. The depths are sorted."""
    outliers = torch.arange(len(depths) // 2, device=depths.device)
    room = depths[outliers] - moved.mean(0)
    room[:, own] = (moved[:, own].mean() - depths[-1 - outliers, own]) * (depths[outliers, own] > 0)
    tails = (-(room.relu() / (moved.std(0) + 1e-9)).square() / 2).exp()
    return min(float((tails + 2 * outliers[:, None] / len(depths)).amin(0).max()), 1.0)


def _conditions(rows: list[dict[str, Any]], keys: Tensor) -> dict[str, Any]:
    delta = max(row["delta"] for row in rows)
    return {
        "hold": len(keys) * delta < 1,
        "compliance": min(row["compliance"] for row in rows),
        "largest_product": float((keys @ keys.T).fill_diagonal_(0).abs().max()),
        "delta": delta,
        "distinguishability_at_least": 1 - delta / 2 if delta < 1 else 0.0,
        "attributability_at_least": max(1 - len(keys) * delta, 0.0),
    }
