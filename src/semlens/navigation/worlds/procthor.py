"""ProcTHOR's houses, in schema 1.0.0. They name assets, whose kinds and sizes are in its asset database."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from semlens.core import InputError
from semlens.formats.text import read_text
from semlens.navigation.compiling import Array
from semlens.navigation.rendering import EYE_HEIGHT
from semlens.navigation.worlds.building import Point, along, wall
from semlens.navigation.worlds.fields import Size, Vector, checked, fault
from semlens.navigation.worlds.indoor import Box, IndoorWorld, Thing, check_side, lattice_points
from semlens.navigation.worlds.kinds import kind_name

type Assets = Mapping[str, tuple[str, Size]]

_BENT_COUNTER = re.compile(r"Countertop_([LC])_")
_PANE = 0.05


class _Asset(msgspec.Struct, rename="camel"):
    asset_id: str
    bounding_box: Size


class _Object(msgspec.Struct, rename="camel"):
    asset_id: str
    position: Vector
    rotation: Vector
    children: list[_Object] | None = None


class _Room(msgspec.Struct, rename="camel"):
    floor_polygon: Annotated[list[Vector], msgspec.Meta(min_length=3, max_length=1000)]


class _Wall(msgspec.Struct):
    id: str
    polygon: Annotated[list[Vector], msgspec.Meta(min_length=4)]
    empty: bool = False

    @property
    def ends(self) -> tuple[Point, Point]:
        return (self.polygon[0].x, self.polygon[0].z), (self.polygon[1].x, self.polygon[1].z)


class _Hole(msgspec.Struct, rename="camel"):
    wall0: str
    hole_polygon: tuple[Vector, Vector]
    wall1: str | None = None
    room0: str | None = None
    room1: str | None = None
    openness: float | None = None


class _House(msgspec.Struct):
    rooms: Annotated[list[_Room], msgspec.Meta(min_length=1)]
    walls: Annotated[list[_Wall], msgspec.Meta(min_length=1)]
    objects: list[_Object]
    doors: list[_Hole] | None = None
    windows: list[_Hole] | None = None


def read_assets(path: Path | None, houses: Path) -> Assets:
    """Without a path, the database beside the houses."""
    path = path or next(iter(sorted(houses.parent.glob("asset-database.json*"))), None)
    if path is None:
        raise InputError(
            f"{houses} holds ProcTHOR houses, which give no kinds or sizes. Name asset-database.json with --assets: "
            "it is in procthor/databases of the repository allenai/procthor."
        )
    try:
        listed = msgspec.json.decode(read_text(path), type=dict[str, list[_Asset]])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not ProcTHOR's asset database: {error}. Give asset-database.json.") from error
    return {asset.asset_id: (kind_name(kind), asset.bounding_box) for kind, own in listed.items() for asset in own}


def read_house(record: Any, assets: Assets, name: str, place: str) -> IndoorWorld:
    house = checked(record, _House, place)
    floor, things = _floor(house.rooms, place), list[Thing]()
    try:
        _add(house.objects, None, "objects", assets, things, place)
    except RecursionError as error:
        raise fault(place, "the children are nested too deeply", "objects") from error
    walls, height = {own.id: own for own in house.walls}, max(at.y for own in house.walls for at in own.polygon)
    if height <= EYE_HEIGHT:
        raise fault(place, f"the walls are {height} m high, and the camera is at {EYE_HEIGHT} m", "walls")

    doorways = defaultdict[str, list[tuple[Box, float]]](list)
    for kind, holes in (("door", house.doors), ("window", house.windows)):
        for index, hole in enumerate(holes or ()):
            if hole.wall0 not in walls:
                raise fault(place, f"no wall has the id {hole.wall0!r:.80}", f"{kind}s[{index}].wall0")
            (left, right), (low, high) = (sorted(getattr(at, axis) for at in hole.hole_polygon) for axis in "xy")
            slab = along(*walls[hole.wall0].ends, (left, right), (low, high), _PANE)
            if kind == "window" or hole.openness == 0 or (hole.room0 and hole.room0 == hole.room1):
                things.append(Thing(kind, slab))
            elif hole.wall1 not in walls:
                raise fault(place, f"no wall has the id {hole.wall1!r:.80}", f"doors[{index}].wall1")
            else:
                for side in {hole.wall0, hole.wall1}:
                    doorways[side].append((slab, high))

    boxes = dict[tuple[float, ...], Box]()
    for own in (own for own in house.walls if not own.empty):
        start, end = sorted(own.ends)
        middles = ((math.dist(start, slab[:2]), slab.width / 2, top) for slab, top in doorways[own.id])
        for box in wall(start, end, height, [(middle - half, middle + half, top) for middle, half, top in middles]):
            boxes[tuple(round(value, 3) for value in box)] = box  # Each room has its own copy of a shared wall.
    return IndoorWorld(name, things, list(boxes.values()), height, floor)


def _add(objects: list[_Object], on: int | None, field: str, assets: Assets, things: list[Thing], place: str) -> None:
    for index, own in enumerate(objects):
        if own.asset_id not in assets:
            raise fault(place, f"the asset database has no {own.asset_id!r:.80}", f"{field}[{index}].assetId")
        (kind, size), at, bent = assets[own.asset_id], own.position, _BENT_COUNTER.match(own.asset_id)
        box = Box(at.x, at.z, size.x, size.z, at.y - size.y / 2, at.y + size.y / 2, own.rotation.y)
        things.append(Thing(kind, box, on, bent[1] if bent else None))
        _add(own.children or [], len(things) - 1, f"{field}[{index}].children", assets, things, place)


def _floor(rooms: list[_Room], place: str) -> Array:
    outlines = [np.array([(at.x, at.z) for at in room.floor_polygon]) for room in rooms]
    check_side(np.ptp(np.vstack(outlines), axis=0).max(), f"{place}, `$.rooms`,")
    inside = []
    for outline in outlines:
        points = lattice_points(outline.min(0), outline.max(0))
        odd = np.zeros(len(points), bool)
        for (x0, z0), (x1, z1) in zip(outline, np.roll(outline, 1, 0), strict=True):
            if z0 != z1:
                crossing = x0 + (points[:, 1] - z0) * (x1 - x0) / (z1 - z0)
                odd ^= ((z0 > points[:, 1]) != (z1 > points[:, 1])) & (points[:, 0] < crossing)
        inside.append(points[odd])
    return np.vstack(inside)
