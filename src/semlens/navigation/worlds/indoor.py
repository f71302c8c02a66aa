"""An indoor world: walls, things, and the cells where the agent can stand. Metres and degrees, with y up."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from semlens.core import InputError
from semlens.navigation import rendering
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import AHEAD, Pose, largest_part, steps_to
from semlens.navigation.worlds.kinds import FIXTURES, SHAPES, numbered
from semlens.navigation.worlds.shapes import Part, parts

STEP = 0.25
BODY_RADIUS = 0.18
BODY_HEIGHT = 1.35
# The agent steps over anything lower.
SILL = 0.04
REACH = 1.5
# Success is judged in a view of this size, so a task does not change with the size of the observations.
JUDGED_SIZE = 64
# A kind that never shows this many pixels within reach is not drawn as a goal.
PLAIN_PIXELS = 4
MAX_SIDE = 400.0
MAX_THINGS = 2**16 - 1
_WALL_TILE = 2.0


class Box(NamedTuple):
    """`x` and `z` are its middle. At a yaw of 0 its width is along x, and at 90 its front faces x."""

    x: float
    z: float
    width: float
    depth: float
    bottom: float
    top: float
    yaw: float = 0.0

    def part(self, part: Part) -> Box:
        u0, u1, v0, v1, low, high = part
        u, v, turn = (u0 + u1 - self.width) / 2, (v0 + v1 - self.depth) / 2, math.radians(self.yaw)
        x, z = self.x + u * math.cos(turn) + v * math.sin(turn), self.z - u * math.sin(turn) + v * math.cos(turn)
        return Box(x, z, u1 - u0, v1 - v0, self.bottom + low, self.bottom + high, self.yaw)


class Thing(NamedTuple):
    """`on` is the index of the thing that holds it. `shape` overrides its kind's, by name or as parts."""

    kind: str
    box: Box
    on: int | None = None
    shape: str | Sequence[Part] | None = None


@dataclass(frozen=True, eq=False)
class IndoorWorld:
    """`floor` lists the x and z of the points, on multiples of `STEP`, that are inside. The agent may stand at those
    where its body fits, or at all of them if they are `walkable`, as far as they are joined to most others."""

    name: str
    things: Sequence[Thing]
    walls: Sequence[Box]
    height: float
    floor: Array
    walkable: bool = False

    def __post_init__(self) -> None:
        if len(self.things) > MAX_THINGS:
            raise InputError(f"{self.name} has {len(self.things):,} things, over the limit of {MAX_THINGS:,}.")
        if not len(self.floor):
            raise InputError(f"{self.name} has no floor to stand on. Check its size, which is in metres.")
        check_side(float(np.ptp(self.floor, axis=0).max()), self.name)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return numbered(thing.kind for thing in self.things)

    @cached_property
    def geometry(self) -> rendering.Geometry:
        tiles, others, levels = defaultdict(list), list[tuple[list[Box], int]](), defaultdict(list)
        for wall in self.walls:
            if wall.bottom <= 0 and wall.top >= self.height:
                alone = max(wall.width, wall.depth) > _WALL_TILE
                tiles[wall if alone else (wall.x // _WALL_TILE, wall.z // _WALL_TILE)].append(wall)
            else:
                others.append(([wall], rendering.WALL << 16))
        for thing in self.things:
            levels[thing.on].append(thing.box.bottom)
        numbers = {name: number for number, name in enumerate(self.names)}
        for index, (kind, box, _, shape) in enumerate(self.things):
            if isinstance(shape, str | None):
                resting = [level - box.bottom for level in levels[index]]
                shape = parts(shape or SHAPES.get(kind, ""), box.width, box.depth, box.top - box.bottom, resting)
            if shape:
                others.append((list(map(box.part, shape)), numbers[kind] << 16 | index + 1))
        return _packed([(walls, rendering.WALL << 16) for walls in tiles.values()], others, self.height)

    @cached_property
    def corner(self) -> Array:
        """The x and z of the cell in row 0 and column 0."""
        return np.asarray((np.rint(self.floor.min(0) / STEP) - 1) * STEP)

    @cached_property
    def free(self) -> Array:
        columns, rows = np.rint((self.floor - self.corner) / STEP).astype(int).T
        free = np.zeros((rows.max() + 2, columns.max() + 2), bool)
        free[rows, columns] = True
        if not self.walkable:
            _keep_clear(free, self.geometry.boxes, self.corner)
        return largest_part(free)

    @cached_property
    def digest(self) -> str:
        plan = np.rint(np.array([thing.box[:2] for thing in self.things] + [wall[:2] for wall in self.walls]) * 20)
        return hashlib.sha256(plan.astype("<i4").tobytes()).hexdigest()[:12]

    @cached_property
    def goals(self) -> tuple[str, ...]:
        """The kinds that can be plainly seen within reach, from a place that the agent can get to."""
        _, kinds, pixels = self.sights
        plain = (self.names[kind] for kind in np.unique(kinds[pixels >= PLAIN_PIXELS]))
        return tuple(name for name in plain if name not in FIXTURES)

    @cached_property
    def sights(self) -> tuple[Array, Array, Array]:
        """Poses by flat index, with each kind that they show within reach, and its pixels."""
        poses = np.argwhere(np.broadcast_to(self.free, (4, *self.free.shape)))
        views, kinds, pixels = rendering.survey(self.geometry, eyes(poses, self.corner), JUDGED_SIZE, REACH).T
        return np.ravel_multi_index(tuple(poses[views].T), (4, *self.free.shape)), kinds, pixels

    def steps_left(self, goal: str) -> Array:
        return _steps_left(self, goal)

    def best_view(self, goal: str) -> tuple[Pose, int]:
        """The pose that shows the most of a goal within reach, and how many pixels."""
        poses, kinds, pixels = self.sights
        best = (pixels * (kinds == self.names.index(goal))).argmax()
        heading, row, column = map(int, np.unravel_index(poses[best], (4, *self.free.shape)))
        return (heading, row, column), int(pixels[best])

    def pose(self, start: Sequence[float]) -> Pose:
        """From x, z and yaw."""
        x, z, yaw = start
        return round(yaw / 90) % 4, round((z - self.corner[1]) / STEP), round((x - self.corner[0]) / STEP)

    def start(self, pose: Pose) -> tuple[float, ...]:
        heading, row, column = pose
        return float(self.corner[0] + column * STEP), float(self.corner[1] + row * STEP), 90.0 * heading


@lru_cache(maxsize=128)
def _steps_left(world: IndoorWorld, goal: str) -> Array:
    poses, kinds, _ = world.sights
    ends = np.zeros((4, *world.free.shape), bool)
    ends.flat[poses[kinds == (world.names.index(goal) if goal in world.names else -1)]] = True
    return steps_to(world.free, ends)


def check_side(metres: float, place: object) -> None:
    if not metres <= MAX_SIDE:
        raise InputError(f"{place} is {metres:,.0f} m across, over the limit of {MAX_SIDE:.0f} m. Check its units.")


def lattice_points(low: Iterable[float], high: Iterable[float]) -> Array:
    """The x and z of every multiple of `STEP` between two corners."""
    axes = (np.arange(math.ceil(a / STEP), math.floor(b / STEP) + 1) * STEP for a, b in zip(low, high, strict=True))
    return np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)


def eyes(poses: Array, corners: Array) -> Array:
    """The camera at each pose, as the ray caster takes it."""
    return np.hstack([corners + poses[:, :0:-1] * STEP, AHEAD[poses[:, 0]]], dtype=np.float32)


def _packed(
    walls: list[tuple[list[Box], int]], others: list[tuple[list[Box], int]], ceiling: float
) -> rendering.Geometry:
    groups = walls + others
    counts = [len(boxes) for boxes, _ in groups]
    firsts = np.cumsum([0, *counts], dtype=np.int32)
    x, z, width, depth, bottom, top, yaw = np.reshape([box for boxes, _ in groups for box in boxes], (-1, 7)).T
    cos, sin = np.cos(np.radians(yaw)).round(7), np.sin(np.radians(yaw)).round(7)
    middles = np.stack([x, z], 1)
    spans = np.stack([abs(cos) * width + abs(sin) * depth, abs(sin) * width + abs(cos) * depth], 1) / 2
    low, high = np.minimum.reduceat(middles - spans, firsts[:-1]), np.maximum.reduceat(middles + spans, firsts[:-1])
    return rendering.Geometry(
        np.stack([x, z, width / 2, depth / 2, cos, sin, bottom, top], 1, dtype=np.float32),
        np.repeat(np.array([label for _, label in groups], np.uint32), counts),
        np.column_stack([(low + high) / 2, np.hypot(*(high - low).T) / 2 + 1e-3]).astype(np.float32, "C"),
        firsts,
        np.array([[0, len(walls), len(groups)]], np.int32),
        np.array([ceiling], np.float32),
    )


@kernel
def _keep_clear(free: Array, boxes: Array, corner: Array) -> None:
    for box in boxes:
        x, z, wide, deep, cos, sin = box[0] - corner[0], box[1] - corner[1], box[2], box[3], box[4], box[5]
        if box[6] >= BODY_HEIGHT or box[7] <= SILL:
            continue
        along_x, along_z = abs(cos) * wide + abs(sin) * deep, abs(sin) * wide + abs(cos) * deep
        for row in range(max(int((z - along_z) / STEP), 0), min(int((z + along_z) / STEP) + 2, free.shape[0])):
            for column in range(max(int((x - along_x) / STEP), 0), min(int((x + along_x) / STEP) + 2, free.shape[1])):
                dx, dz = column * STEP - x, row * STEP - z
                u, v = max(abs(dx * cos - dz * sin) - wide, 0), max(abs(dx * sin + dz * cos) - deep, 0)
                if u * u + v * v < BODY_RADIUS**2:
                    free[row, column] = False
