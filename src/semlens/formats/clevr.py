"""CLEVR scenes. They give each object's centre and no box, so boxes are worked out from CLEVR's fixed camera."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from semlens.core import Entity, Scene
from semlens.formats.cells import as_attributes

_WIDTH, _HEIGHT = 480, 320
# A 35 mm lens on a 32 mm sensor, in pixels, and how far it looks down, in radians.
_FOCAL, _PITCH = 525, 0.47
RADII = {"large": 0.7, "small": 0.35}
# For each shape: its half width in radii (a cube's at a middling turn), and the share of its box that it fills.
_SHAPES = {"sphere": (1.0, 0.79), "cylinder": (1.0, 0.87), "cube": (1.3, 0.8)}
SHAPES = frozenset(_SHAPES)
BLOCK_VALUES = {
    "color": ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow"),
    "size": ("small", "large"),
    "shape": ("cube", "sphere", "cylinder"),
    "material": ("rubber", "metal"),
}
# The camera's usual place, before and above the middle of the floor.
_CAMERA_AWAY, _CAMERA_UP = 9.9, 5.36
_COSINE, _SINE = (own / math.hypot(_CAMERA_AWAY, _CAMERA_UP) for own in (_CAMERA_AWAY, _CAMERA_UP))

_Word = Annotated[str, msgspec.Meta(pattern=r"\w")]
_Pixel = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class _Object(msgspec.Struct, gc=False):
    shape: Literal["sphere", "cylinder", "cube"]
    size: Literal["large", "small"]
    color: str
    material: str
    pixel_coords: tuple[_Pixel, _Pixel, Annotated[float, msgspec.Meta(ge=0.01, le=1e6)]]


class _Scene(msgspec.Struct, gc=False):
    image_filename: Annotated[str, msgspec.Meta(min_length=1)]
    objects: Annotated[list[_Object], msgspec.Meta(max_length=1000)]


class Block(NamedTuple):
    """One object, and where it stands: to the right of and behind the middle of the floor."""

    attributes: Mapping[str, str]
    position: tuple[float, float] | None
    height: float = 0


class _Placed(msgspec.Struct, gc=False):
    color: _Word
    size: _Word
    shape: _Word
    material: _Word
    coords: tuple[_Pixel, _Pixel, _Pixel] | None = msgspec.field(default=None, name="3d_coords")
    pixel_coords: tuple[_Pixel, _Pixel, _Pixel] | None = None


class _Layout(msgspec.Struct, gc=False):
    objects: Annotated[list[_Placed], msgspec.Meta(max_length=1000)]
    image_filename: str = ""
    directions: dict[str, tuple[_Pixel, _Pixel, _Pixel]] = {}
    relationships: dict[str, list[list[int]]] = {}


class _File(msgspec.Struct):
    scenes: list[msgspec.Raw] | None = None


def read_clevr(text: str) -> dict[str, Scene]:
    """The scene of each image, by file name, from {"scenes": [...]}, a list, one scene, or one scene a line.

    Raises ValueError with the place of a fault.
    """
    scenes = {}
    for place, record in _records(text):
        try:
            stored = msgspec.json.decode(record, type=_Scene)
            if stored.image_filename in scenes:
                raise ValueError(f"{stored.image_filename!r} is listed twice")
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{error} in {place}") from error
        scenes[stored.image_filename] = _scene(stored.objects)
    return scenes


def read_blocks(text: str) -> dict[str, list[Block]]:
    """The objects of each scene, by its image's name or else its place in the file. Raises ValueError."""
    scenes = {}
    for index, (place, record) in enumerate(_records(text)):
        try:
            layout = msgspec.json.decode(record, type=_Layout)
            if (name := layout.image_filename or str(index)) in scenes:
                raise ValueError(f"{name!r} is listed twice")
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{error} in {place}") from error
        positions = _positions(layout)
        placed = all(positions)
        scenes[name] = [
            Block(
                {kind: getattr(own, kind) for kind in BLOCK_VALUES}, at, own.coords[2] if own.coords and placed else 0
            )
            for own, at in zip(layout.objects, positions, strict=True)
        ]
    return scenes


def is_clevr(scene: Scene) -> bool:
    return scene.searched == SHAPES and all(len(own.attributes) == 3 for own in scene.entities)


def floor_position(x: float, y: float, size: str) -> tuple[float, float]:
    """Where an object stands, from the pixel of its centre."""
    down = (y - _HEIGHT / 2) / _FOCAL
    ahead = (_CAMERA_UP - RADII.get(size, 0.5)) / max(_SINE + down * _COSINE, 0.01)
    return ahead * (x - _WIDTH / 2) / _FOCAL, ahead * (_COSINE - down * _SINE) - _CAMERA_AWAY


def projected(across: float, away: float, up: float) -> tuple[float, float, float]:
    """The pixel of a point, and how many pixels a unit of length takes there."""
    far, drop = away + _CAMERA_AWAY, _CAMERA_UP - up
    scale = _FOCAL / max(far * _COSINE + drop * _SINE, 1)
    return _WIDTH / 2 + scale * across, _HEIGHT / 2 + scale * (drop * _COSINE - far * _SINE), scale


def _positions(layout: _Layout) -> list[tuple[float, float] | None]:
    objects, listed = layout.objects, [layout.relationships.get(side, []) for side in ("left", "front")]
    coords = [own.coords for own in objects if own.coords]
    if len(coords) == len(objects) and {"right", "behind"} <= set(layout.directions):
        right, behind = layout.directions["right"], layout.directions["behind"]
        return [(math.sumprod(own, right), math.sumprod(own, behind)) for own in coords]
    if all(len(side) == len(objects) for side in listed):
        middle = len(objects) / 2
        return [(1.2 * (len(left) - middle), 1.2 * (len(front) - middle)) for left, front in zip(*listed, strict=True)]
    return [floor_position(*own.pixel_coords[:2], own.size) if own.pixel_coords else None for own in objects]


def _records(text: str) -> list[tuple[str, str | msgspec.Raw]]:
    try:
        whole = msgspec.json.decode(text, type=_File | list[msgspec.Raw])
    except (ValueError, RecursionError) as error:
        if "trailing characters" not in str(error):
            raise ValueError(str(error)) from error
        return [(f"line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    listed = whole if isinstance(whole, list) else whole.scenes
    return [("the scene", text)] if listed is None else [(f"`$.scenes[{i}]`", raw) for i, raw in enumerate(listed)]


def _scene(objects: list[_Object]) -> Scene:
    boxes = np.array([_box(thing) for thing in objects]).reshape(-1, 4).clip(0, (_WIDTH, _HEIGHT) * 2)
    distances = np.array([_distance(*thing.pixel_coords) for thing in objects])
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    overlaps = shared.clip(0).prod(axis=2)
    # What nearer objects cover is taken off the area, so that a hidden object counts as too small to ask about.
    visible = (overlaps.diagonal() - (overlaps * (distances < distances[:, None])).sum(axis=1)).clip(0)
    entities = tuple(
        Entity(
            thing.shape,
            attributes=as_attributes((thing.size, thing.color, thing.material)),
            xyxy=tuple(box),
            area=area * _SHAPES[thing.shape][1],
            depth=distance,
        )
        for thing, box, area, distance in zip(
            objects, boxes.tolist(), visible.tolist(), distances.tolist(), strict=True
        )
    )
    return Scene(entities, width=_WIDTH, height=_HEIGHT, searched=SHAPES)


def _distance(x: float, y: float, ahead: float) -> float:
    """From the camera. CLEVR's third pixel coordinate is measured only along the line that the camera points in."""
    return ahead * math.hypot(1, (x - _WIDTH / 2) / _FOCAL, (y - _HEIGHT / 2) / _FOCAL)


def _box(thing: _Object) -> tuple[float, float, float, float]:
    x, y, ahead = thing.pixel_coords
    radius, spread = RADII[thing.size] * _FOCAL / ahead, _SHAPES[thing.shape][0]
    tilt = _PITCH + math.atan((y - _HEIGHT / 2) / _FOCAL)
    wide = radius * spread * math.hypot(1, (x - _WIDTH / 2) / _FOCAL)
    tall = radius * (1 if thing.shape == "sphere" else abs(math.cos(tilt)) + spread * abs(math.sin(tilt)))
    return x - wide, y - tall, x + wide, y + tall
