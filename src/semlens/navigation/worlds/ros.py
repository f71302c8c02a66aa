"""Occupancy maps of ROS's map_server. The map's y is the world's z, and all that is not free is wall."""

import math
import zlib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import yaml
from scipy import ndimage

from semlens.core import ImageError
from semlens.formats.images import MAX_BYTES, decode
from semlens.formats.text import opened, read_text
from semlens.navigation.compiling import Array
from semlens.navigation.lattice import largest_part
from semlens.navigation.worlds.building import rectangles
from semlens.navigation.worlds.fields import Number, checked, fault
from semlens.navigation.worlds.houses import standing_things
from semlens.navigation.worlds.indoor import BODY_HEIGHT, STEP, Box, IndoorWorld, Thing, check_side, lattice_points
from semlens.navigation.worlds.kinds import kind_name

_HEIGHT = 2.5
_SIGN = 0.3
_UNKNOWN_GREY = 205
# Cells between the walls and a thing that is put in, so that it shuts no way.
_CLEARANCE = 3
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Map(msgspec.Struct):
    image: str
    resolution: Annotated[float, msgspec.Meta(ge=0.001, le=10)]
    origin: tuple[Number, Number, Number]
    occupied_thresh: _Share
    free_thresh: _Share
    negate: bool = False
    mode: Literal["trinary", "scale", "raw"] = "trinary"


class _Place(msgspec.Struct):
    name: str | int
    point: Annotated[list[Number], msgspec.Meta(min_length=2)]


def read_yaml(path: Path) -> Any:
    text = read_text(path, 2**24)
    try:
        return yaml.safe_load(text)
    except Exception as error:  # A tag, such as !!int, lets out whatever its conversion raises.
        raise fault(path, f"this is not valid YAML: {' '.join(str(error).split())}") from error


def read_map(path: Path) -> IndoorWorld:
    """The places of an `objects.yaml` beside it become hanging signs. Without one, furniture is put in by seed."""
    described = checked(read_yaml(path), _Map, path)
    free, metres = _free(described, path), described.resolution
    rows, columns = ndimage.find_objects(free.astype(np.uint8))[0]
    check_side(max(rows.stop - rows.start, columns.stop - columns.start) * metres, f"{path}, by its `resolution`,")
    free = np.pad(free[rows, columns], 1)

    (x, z, turn), first = described.origin, np.array([columns.start - 1, rows.start - 1]) * metres
    axes, size = np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]]), free.shape[::-1]
    corner, (width, depth) = first @ axes + (x, z), np.multiply(size, metres)
    middle = corner + (width / 2, depth / 2) @ axes
    whole = Box(middle[0], middle[1], width, depth, 0, _HEIGHT, -math.degrees(turn))
    faces = ndimage.binary_dilation(free, np.ones((3, 3))) & ~free
    walls = [whole.part((u0, u1, v0, v1, 0, _HEIGHT)) for u0, u1, v0, v1 in (rectangles(faces) * metres).tolist()]

    outline = corner + np.array([[0, 0], [width, 0], [0, depth], [width, depth]]) @ axes
    points = lattice_points(outline.min(0), outline.max(0))
    pixels = np.clip(((points - corner) @ axes.T // metres).astype(int), 0, np.subtract(size, 1))
    bare = IndoorWorld(
        f"{path.resolve().parent.name}/{path.stem}", [], walls, _HEIGHT, points[free[pixels[:, 1], pixels[:, 0]]]
    )
    if (listed := path.with_name("objects.yaml")).is_file():
        places = checked(read_yaml(listed) or [], list[_Place], listed)
        signs = (BODY_HEIGHT, BODY_HEIGHT + _SIGN)
        things = [Thing(kind_name(str(at.name)), Box(at.point[0], at.point[1], _SIGN, _SIGN, *signs)) for at in places]
    else:
        spots = np.argwhere(ndimage.distance_transform_cdt(bare.free) == _CLEARANCE)[:, ::-1] * STEP + bare.corner
        things = standing_things(spots, np.random.default_rng(zlib.crc32(free.tobytes())))
    return IndoorWorld(bare.name, things, walls, _HEIGHT, bare.floor)


def _free(described: _Map, path: Path) -> Array:
    """The largest stretch of free pixels, with the bottom row first."""
    if described.free_thresh > described.occupied_thresh:
        raise fault(path, "it is above `occupied_thresh`", "free_thresh")
    named = path.parent / described.image.replace("\\", "/")
    # map_saver writes an absolute path, which no longer holds once the two files have moved.
    nearby = [place.with_name(named.name + ending) for place in (named, path) for ending in ("", ".gz") if named.name]
    if (image := next(filter(Path.is_file, nearby), None)) is None:
        raise fault(path, f"there is no file {named}", "image")
    try:
        with opened(image, MAX_BYTES) as file:
            grey = np.asarray(decode(file.read())).mean(2, dtype=np.float32)[::-1]
    except ImageError as error:
        raise fault(path, f"{image} cannot be used: {error}", "image") from error
    occupancy = grey / 100 if described.mode == "raw" else grey / 255 if described.negate else (255 - grey) / 255
    # ROS 2's map_saver writes unknown as this grey, together with a threshold under which it would be free.
    unknown = (grey == _UNKNOWN_GREY) & (described.mode == "trinary" and not described.negate)
    if not (free := (occupancy < described.free_thresh) & ~unknown).any():
        raise fault(path, f"no pixel of {image.name} is free under this threshold and `negate`", "free_thresh")
    return largest_part(free)
