"""Views of indoor worlds, many at a time."""

from collections.abc import Sequence

import numpy as np

from semlens.core import InputError
from semlens.navigation.compiling import Array
from semlens.navigation.rendering import WALL, Geometry, paint, render
from semlens.navigation.worlds.indoor import IndoorWorld
from semlens.navigation.worlds.kinds import colour, numbered

MAX_SIZE = 2048


class Camera:
    """`names` gives the kind of each number in a semantic mask."""

    def __init__(self, worlds: Sequence[IndoorWorld]) -> None:
        self.names = numbered(name for world in worlds for name in world.names)
        numbers = {name: number for number, name in enumerate(self.names)}
        own = [world.geometry for world in worlds]
        boxes = np.cumsum([0, *(len(part.boxes) for part in own)], dtype=np.int32)
        groups = np.cumsum([0, *(len(part.circles) for part in own)], dtype=np.int32)
        kinds = [np.array([numbers[name] for name in world.names], np.uint32) for world in worlds]
        self._geometry = Geometry(
            np.vstack([part.boxes for part in own]),
            np.hstack([kinds[at][part.labels >> 16] << 16 | part.labels & 0xFFFF for at, part in enumerate(own)]),
            np.vstack([part.circles for part in own]),
            np.hstack([*(part.firsts[:-1] + boxes[at] for at, part in enumerate(own)), boxes[-1:]]),
            np.vstack([part.worlds + groups[at] for at, part in enumerate(own)]),
            np.hstack([part.ceilings for part in own]),
        )
        listed = [[*self.names[: WALL + 1], *(thing.kind for thing in world.things)] for world in worlds]
        self._colours = np.array([colour(kind) for names in listed for kind in names], np.uint8)
        self._first_colours = np.cumsum([0, *map(len, listed)])

    def render(self, worlds: Array, eyes: Array, size: int, rgb: bool = False) -> dict[str, Array]:
        """New arrays, with a view for each world's index and eye: float32 x, z, and the yaw's cosine and sine."""
        shape = (len(eyes), size, size)
        depth, semantic, instance = np.empty(shape, np.float32), np.empty(shape, np.uint8), np.empty(shape, np.uint16)
        brightness = np.empty(shape if rgb else (0, 0, 0), np.uint8)
        render(self._geometry, worlds, eyes, depth, semantic, instance, brightness)
        views: dict[str, Array] = {"depth": depth, "semantic": semantic, "instance": instance}
        if rgb:
            views["rgb"] = paint(self._colours, self._first_colours[worlds], depth, semantic, instance, brightness)
        return views

    def view(self, world: int, start: Sequence[float], size: int) -> dict[str, Array]:
        """From any x, z and yaw, with RGB."""
        check_size(size)
        x, z, yaw = start
        eye = np.array([[x, z, np.cos(np.radians(yaw)).round(7), np.sin(np.radians(yaw)).round(7)]], np.float32)
        return {name: views[0] for name, views in self.render(np.array([world]), eye, size, rgb=True).items()}


def check_size(size: int) -> None:
    if not 4 <= size <= MAX_SIZE:
        raise InputError(f"A view cannot be {size} pixels wide. Give a size from 4 to {MAX_SIZE}.")
