"""How far each thing is from the camera: by its scene, a depth model or a supplied map."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from semlens.core import ImageError, InputError, Scene
from semlens.formats.depth_maps import DepthMaps, read_depth_map
from semlens.probes.context import Context
from semlens.probes.things import Referent

if TYPE_CHECKING:
    from semlens.models.depth import DepthModel

Distances = NDArray[np.float32]
Span = tuple[float, float]

# One thing is farther than another if its near side is this many times as far as the other's far side.
CLEARLY_FARTHER = 1.15
_SIDES = (10, 90)
_MIN_VALID, _MIN_PIXELS = 0.5, 9
_CHECKED = 16


def check_depth(source: str, device: str = "auto", images: Iterable[str] = ()) -> None:
    """Raise now what `--depth` would raise later. With the names of the `images`, one at least must have a map."""
    if not isinstance(maps := _opened(source, device), DepthMaps):
        return
    names, files = list(images), maps.files()
    if not files or (names and not any(map(maps.find, names))):
        example = Path(names[0] if names else "photo.jpg")
        raise InputError(
            f"{source} has no depth map for any image. Name each like its image, as .npy or 16-bit .png or .tif: "
            f"{example.with_suffix('.npy')} for {example}."
        )
    inverted, faults = [], []
    for path in files[:: -(-len(files) // _CHECKED)]:
        try:
            inverted.append(_looks_inverted(_distances(read_depth_map(path), maps.inverse)))
        except ImageError as error:
            faults.append(error)
    if not inverted:
        raise InputError(f"--depth cannot be used: {faults[0]}. Save the raw values as .npy or 16-bit PNG.")
    if len(inverted) >= 4 and sum(inverted) >= 0.75 * len(inverted):
        raise InputError(
            f"{Path(source, 'depth.json')} looks wrong: by it, the top of the picture is nearer than the bottom in "
            f'{sum(inverted)} of {len(inverted)} maps. Set "values" to "{"distance" if maps.inverse else "inverse"}".'
        )


def spans(context: Context, things: Sequence[Referent]) -> list[Span | None]:
    """The distances of each thing's near and far side, where known. Distances from two sources are never mixed."""
    given = [thing.entity.depth for thing in things]
    if context.tools.depth is None or None not in given:
        return [(depth, depth) if depth is not None and depth > 0 else None for depth in given]
    distances = _measured(context, _opened(context.tools.depth, context.tools.device))
    return [None if distances is None else _span(thing, distances) for thing in things]


@lru_cache(maxsize=1)
def _opened(source: str, device: str) -> DepthMaps | DepthModel:
    if Path(source).is_file():
        raise InputError(f"--depth {source} is a file. Give the folder of the depth maps or of the model.")
    if Path(source).is_dir() and not Path(source, "config.json").is_file():
        return DepthMaps(Path(source))
    from semlens.models.depth import load_depth_model

    return load_depth_model(source, device)


def _measured(context: Context, source: DepthMaps | DepthModel) -> Distances | None:
    try:
        values = _supplied(context, source) if isinstance(source, DepthMaps) else source.estimate(context.photo.picture)
    except LookupError as error:
        context.declined[str(error)] += 1
        return None
    if _looks_inverted(distances := _distances(values, source.inverse)):
        context.declined["the depth map looks inverted"] += 1
        return None
    return distances


def _supplied(context: Context, maps: DepthMaps) -> Distances:
    if (path := maps.find(context.image)) is None:
        raise LookupError("no depth map")
    try:
        values = read_depth_map(path)
    except ImageError as error:
        raise LookupError("the depth map cannot be read") from error
    if not context.photo.fits(Scene(width=values.shape[1], height=values.shape[0])):
        raise LookupError("the depth map does not fit the picture")
    return values


def _distances(values: Distances, inverse: bool) -> Distances:
    """Positive distances, or NaN."""
    values = np.where(np.isfinite(values) & (values > 0), values, np.nan)
    if not inverse or np.isnan(values).all():
        return values
    # Inverse depth has an unknown shift. A generous one keeps noise in the far distance from passing for a gap.
    with np.errstate(over="ignore"):
        return np.asarray(1 / (values + np.nanpercentile(values, 95) / 2), np.float32)


def _looks_inverted(distances: Distances) -> bool:
    """The ground comes towards the camera, so the top of a photo is seldom clearly nearer than its bottom."""
    rows = max(len(distances) // 4, 1)
    top, bottom = (band[~np.isnan(band)] for band in (distances[:rows], distances[-rows:]))
    return bool(top.size and bottom.size and np.median(top) * CLEARLY_FARTHER < np.median(bottom))


def _span(thing: Referent, distances: Distances) -> Span | None:
    pixels = _pixels(thing, distances)
    valid = pixels[~np.isnan(pixels)]
    if valid.size < max(_MIN_PIXELS, _MIN_VALID * pixels.size):
        return None
    near, far = np.percentile(valid, _SIDES).tolist()
    return near, far


def _pixels(thing: Referent, distances: Distances) -> Distances:
    """Those under its mask, or else in the middle of its box."""
    height, width = distances.shape
    if thing.entity.mask is not None:
        with suppress(ValueError):
            mask = np.asarray(thing.entity.mask, bool)
            rows, columns = np.arange(height) * mask.shape[0] // height, np.arange(width) * mask.shape[1] // width
            return np.extract(mask[np.ix_(rows, columns)], distances)
    left, top, right, bottom = thing.box
    across, down = (right - left) / 4, (bottom - top) / 4
    return distances[
        round((top + down) * height) : round((bottom - down) * height),
        round((left + across) * width) : round((right - across) * width),
    ]
