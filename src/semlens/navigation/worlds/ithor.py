"""iTHOR's rooms, from AI2-THOR's metadata with the reachable points. It has no walls, so a room gets four."""

import math
from typing import Annotated, Any

import msgspec
import numpy as np

from semlens.navigation.compiling import Array
from semlens.navigation.worlds.building import rectangles, wall
from semlens.navigation.worlds.fields import Number, Size, Vector, checked, fault
from semlens.navigation.worlds.indoor import BODY_HEIGHT, BODY_RADIUS, SILL, STEP, Box, IndoorWorld, Thing
from semlens.navigation.worlds.kinds import kind_name

_TILE = 0.1
_MOST_TILES = 100
_LOWEST_CEILING = 2.2


class _Aligned(msgspec.Struct):
    center: Vector
    size: Size

    @property
    def corners(self) -> Array:
        middle, size = (np.array(msgspec.structs.astuple(own)) for own in (self.center, self.size))
        return np.asarray(middle + size * (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5))


class _Oriented(msgspec.Struct, rename="camel"):
    corner_points: Annotated[list[tuple[Number, Number, Number]], msgspec.Meta(min_length=8)]


class _Object(msgspec.Struct, rename="camel"):
    object_id: str
    object_type: str
    rotation: Vector
    axis_aligned_bounding_box: _Aligned
    object_oriented_bounding_box: _Oriented | None = None
    parent_receptacles: list[str] | None = None


class _Room(msgspec.Struct, rename="camel"):
    objects: list[_Object]
    scene_bounds: _Aligned
    reachable: list[tuple[Number, Number]] | None = None
    # What the action GetReachablePositions returns, in the metadata of its event.
    action_return: list[Vector] | None = None
    scene: str = ""
    scene_name: str = ""


def read_room(record: Any, name: str, place: str) -> IndoorWorld:
    room = checked(record, _Room, place)
    reachable = np.array(room.reachable or [(at.x, at.z) for at in room.action_return or ()])
    if not len(reachable):
        raise fault(place, "the room lists no reachable points, as [x, z]", "reachable")
    if len(off := np.flatnonzero(abs(reachable / STEP - np.rint(reachable / STEP)).max(1) > 0.05)):
        raise fault(place, f"a point is not on a multiple of {STEP} m", f"reachable[{off[0]}]")

    objects = [own for own in room.objects if own.object_type != "Floor"]
    numbers, things = {own.object_id: number for number, own in enumerate(objects)}, list[Thing]()
    for own in objects:
        on = next((numbers[holder] for holder in own.parent_receptacles or () if holder in numbers), None)
        things.append(_carved(Thing(kind_name(own.object_type), _box(own), on), reachable))
    counters = [thing.box for thing in things if thing.kind == "countertop"]
    things = [_surfaced(thing, counters) if thing.kind == "sink" else thing for thing in things]

    boxes = [own.axis_aligned_bounding_box.corners[:, ::2] for own in objects]
    extent = np.vstack([reachable - 2 * BODY_RADIUS, reachable + 2 * BODY_RADIUS, *boxes])
    (x0, z0), (x1, z1) = extent.min(0), extent.max(0)
    height = max(room.scene_bounds.corners[:, 1].max(), _LOWEST_CEILING)
    outline = [(x0, z0), (x1, z0), (x1, z1), (x0, z1)]
    walls = [box for index in range(4) for box in wall(outline[index - 1], outline[index], height)]
    name = (room.scene or room.scene_name).removesuffix("_physics") or name
    return IndoorWorld(name, things, walls, height, reachable, walkable=True)


def _box(own: _Object) -> Box:
    oriented = own.object_oriented_bounding_box
    corners = np.array(oriented.corner_points) if oriented else own.axis_aligned_bounding_box.corners
    yaw = own.rotation.y if oriented else 90 * round(own.rotation.y / 90)
    turn = _turn(yaw)
    local = corners[:, ::2] @ turn
    (x, z), (width, depth) = turn @ (local.min(0) + local.max(0)) / 2, np.ptp(local, axis=0)
    return Box(x, z, width, depth, corners[:, 1].min(), corners[:, 1].max(), yaw)


def _turn(yaw: float) -> Array:
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    return np.array([[cos, sin], [-sin, cos]])


def _carved(thing: Thing, reachable: Array) -> Thing:
    """The box of an L-shaped thing covers floor where the agent can walk. That part is cut away."""
    box = thing.box
    size = np.array([box.width, box.depth])
    local = (reachable - box[:2]) @ _turn(box.yaw) + size / 2
    if box.bottom >= BODY_HEIGHT or box.top <= SILL or not ((local > 0) & (local < size)).all(1).any():
        return thing
    counts = np.clip(np.ceil(size / _TILE), 1, _MOST_TILES).astype(int)
    tile = size / counts
    across, deep = (abs((np.arange(counts[axis]) + 0.5) * tile[axis] - local[:, axis, None]) for axis in (0, 1))
    walked = (deep < STEP).T @ (across < STEP)
    left = rectangles(~walked) * np.repeat(tile, 2)
    return thing._replace(shape=[(u0, u1, v0, v1, 0, box.top - box.bottom) for u0, u1, v0, v1 in left])


def _surfaced(sink: Thing, counters: list[Box]) -> Thing:
    """A sink is sunk into a counter, whose box has no hole for it."""
    tops = [
        box.top + 0.01
        for box in counters
        if (abs(np.subtract(sink.box[:2], box[:2]) @ _turn(box.yaw)) < np.divide(box[2:4], 2)).all()
    ]
    return sink._replace(box=sink.box._replace(top=max([sink.box.top, *tops])))
