"""A seeded generator of furnished houses, for use with no data."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from semlens.language.data_files import toml
from semlens.navigation.compiling import Array
from semlens.navigation.worlds.building import Point, wall
from semlens.navigation.worlds.indoor import Box, IndoorWorld, Thing, lattice_points
from semlens.navigation.worlds.kinds import SHAPES
from semlens.navigation.worlds.shapes import parts

_TABLES = toml("furnishing", "semlens.navigation")
_HEIGHT, _DOOR_TOP, _DOOR_WIDTH = 2.6, 2.1, 1.0
_ROOM_AREA, _NARROWEST = 20.0, 2.4
# The floor that is kept clear before a door, and around a table.
_PASSAGE = 0.8
_TRIES = 20


class _Rectangle(NamedTuple):
    x0: float
    x1: float
    z0: float
    z1: float

    @classmethod
    def under(cls, box: Box, margin: float = 0) -> _Rectangle:
        wide, deep = (box.depth, box.width) if box.yaw % 180 else (box.width, box.depth)
        wide, deep = wide / 2 + margin, deep / 2 + margin
        return cls(box.x - wide, box.x + wide, box.z - deep, box.z + deep)

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.z1 - self.z0)

    def meets(self, other: _Rectangle) -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.z0 < other.z1 and other.z0 < self.z1


def generate_house(seed: int, rooms: int | None = None) -> IndoorWorld:
    """With 4 to 8 rooms, unless a number is given."""
    rng = np.random.default_rng([seed, 1])
    count = rooms or int(rng.integers(4, 9))
    width = (count * _ROOM_AREA) ** 0.5 * rng.uniform(0.85, 1.2)
    plan = [whole := _Rectangle(0, width, 0, count * _ROOM_AREA / width)]
    while len(plan) < count:
        plan = sorted([*plan[:-1], *_halves(plan[-1], rng)], key=lambda room: room.area)
    outline = [(0.0, 0.0), (whole.x1, 0.0), (whole.x1, whole.z1), (0.0, whole.z1)]
    walls = [box for index in range(4) for box in wall(outline[index - 1], outline[index], _HEIGHT)]

    shared = [(a, b, edge) for a, b in combinations(range(count), 2) if (edge := _shared(plan[a], plan[b]))]
    joined, doors = list(range(count)), list[_Rectangle]()
    for a, b, (start, end) in (shared[index] for index in rng.permutation(len(shared))):
        length, holes = end[0] - start[0] + end[1] - start[1], []
        if length > _DOOR_WIDTH + 0.4 and (joined[a] != joined[b] or rng.random() < 0.15):
            joined = [joined[a] if part == joined[b] else part for part in joined]
            begin = rng.uniform(0.2, length - _DOOR_WIDTH - 0.2)
            holes.append((begin, begin + _DOOR_WIDTH, _DOOR_TOP))
        walls += (boxes := wall(start, end, _HEIGHT, holes))
        doors += (_Rectangle.under(box._replace(depth=2 * _PASSAGE), 0.1) for box in boxes if box.bottom)

    # The smallest rooms are bathrooms, and the largest is the living room.
    baths, things = ["bathroom"] * ((count + 2) // 5), list[Thing]()
    between = ["kitchen", *["bedroom"] * count][: count - len(baths) - 1]
    for room, use in zip(plan, [*baths, *rng.permutation(between), "living room"], strict=True):
        _furnish(room, use, list(doors), things, rng)
    return IndoorWorld(f"house-{seed}", things, walls, _HEIGHT, lattice_points((0, 0), (whole.x1, whole.z1)))


def standing_things(spots: Array, rng: np.random.Generator) -> list[Thing]:
    """One of each small piece of furniture, at some of these x and z, well apart."""
    standing = {kind for room in _TABLES["rooms"].values() for kind in room["walls"]}
    things = list[Thing]()
    for kind in sorted(kind for kind in standing if max(_TABLES["sizes"][kind][:2]) < 0.65):
        if len(spots):
            (x, z), (width, depth, height) = spots[rng.integers(len(spots))], _TABLES["sizes"][kind]
            things.append(Thing(kind, Box(x, z, width, depth, 0, height, 90 * int(rng.integers(4)))))
            spots = spots[np.hypot(*(spots - (x, z)).T) > 1.5]
    return things


def _halves(room: _Rectangle, rng: np.random.Generator) -> tuple[_Rectangle, _Rectangle]:
    across = room.x1 - room.x0 > room.z1 - room.z0
    low, high = room[:2] if across else room[2:]
    slack = max(min((high - low) / 2 - _NARROWEST, (high - low) / 5), 0)
    cut = (low + high) / 2 + rng.uniform(-slack, slack)
    return (room._replace(x1=cut), room._replace(x0=cut)) if across else (room._replace(z1=cut), room._replace(z0=cut))


def _shared(a: _Rectangle, b: _Rectangle) -> tuple[Point, Point] | None:
    x0, x1, z0, z1 = max(a.x0, b.x0), min(a.x1, b.x1), max(a.z0, b.z0), min(a.z1, b.z1)
    return ((x0, z0), (x1, z1)) if x0 <= x1 and z0 <= z1 and (x0, z0) != (x1, z1) else None


def _drawn(chances: dict[str, float], rng: np.random.Generator) -> Iterator[tuple[str, Array]]:
    for kind, chance in chances.items():
        if rng.random() < chance:
            yield kind, np.multiply(_TABLES["sizes"][kind], rng.uniform(0.9, 1.1))


def _furnish(
    room: _Rectangle, use: str, taken: list[_Rectangle], things: list[Thing], rng: np.random.Generator
) -> None:
    for where, chances in _TABLES["rooms"][use].items():
        for kind, (width, depth, height) in _drawn(chances, rng):
            bottom, margin = 1.3 if where == "hung" else 0, _PASSAGE if where == "middle" else 0.01
            for _ in range(_TRIES):
                side = int(rng.integers(4))
                box = Box(0, 0, width, depth, bottom, bottom + height, 90 * side)
                x0, x1, z0, z1 = np.subtract(room, _Rectangle.under(box, margin))
                if x0 > x1 or z0 > z1:
                    continue
                x, z = rng.uniform(x0, x1), rng.uniform(z0, z1)
                if where != "middle":
                    x, z = ((x, z0), (x0, z), (x, z1), (x1, z))[side]
                box = box._replace(x=x, z=z)
                if not any(map(_Rectangle.under(box, margin).meets, taken)):
                    taken.append(_Rectangle.under(box))
                    things.append(Thing(kind, box))
                    _load(len(things) - 1, things, rng)
                    break


def _load(index: int, things: list[Thing], rng: np.random.Generator) -> None:
    """Put small things on a piece of furniture, each wholly on one part and clear of the others."""
    kind, box, *_ = things[index]
    solid = parts(SHAPES.get(kind, ""), box.width, box.depth, box.top - box.bottom, ())
    widest = max(_Rectangle(*part[:4]).area for part in solid)
    base = max((part for part in solid if _Rectangle(*part[:4]).area > widest / 2), key=lambda part: part[5])
    level = base[5]
    taken = [_Rectangle(*part[:4]) for part in solid if part[5] > level]
    for small, (width, depth, height) in _drawn(_TABLES["on"].get(kind, {}), rng):
        for _ in range(_TRIES if width < base[1] - base[0] and depth < base[3] - base[2] else 0):
            u, v = rng.uniform(base[0], base[1] - width), rng.uniform(base[2], base[3] - depth)
            if not any(map((spot := _Rectangle(u, u + width, v, v + depth)).meets, taken)):
                taken.append(spot)
                things.append(Thing(small, box.part((*spot, level, level + height)), index))
                break
