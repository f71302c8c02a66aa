"""The paper's keys as they are stored and used. Each is the unit normal of a plane with authentic images behind it."""

import sqlite3
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from PIL import Image

from semlens.attribution.pattern import Array
from semlens.attribution.registry import File, opened
from semlens.core import ImageError, InputError


class Plane(NamedTuple):
    """`key` has the shape of an image, and `held_out` the scores of authentic images that it was not fitted to."""

    key: Array
    held_out: Array


def read_planes(database: sqlite3.Connection) -> dict[str, Plane]:
    rows = database.execute("SELECT name, tensors FROM planes ORDER BY rowid")
    return {name: Plane(**safetensors.numpy.load(tensors)) for name, tensors in rows}


def add_plane(database: sqlite3.Connection, name: str, plane: Plane) -> None:
    database.execute("INSERT INTO planes VALUES (?, ?)", (name, safetensors.numpy.save(plane._asdict())))


def read_shifts(database: sqlite3.Connection) -> list[Array]:
    """For each generator that was tuned, the mean change of its images."""
    return [np.frombuffer(floats, "<f4") for (floats,) in database.execute("SELECT floats FROM shifts")]


def add_shift(database: sqlite3.Connection, shift: Array) -> None:
    database.execute("INSERT INTO shifts VALUES (?)", [shift.astype("<f4").tobytes()])


class Judge:
    """The paper's rule: an image is an owner's if it is in front of that plane and of no other."""

    def __init__(self, registry: File) -> None:
        with opened(registry) as database:
            self._planes = read_planes(database)
        if not self._planes:
            raise InputError(f"No generator has been tuned with {registry}. Leave out --tuned.")
        self._keys = np.stack([own.key for own in self._planes.values()])

    def __call__(self, picture: Image.Image) -> dict[str, Any]:
        """The p-value is the share of authentic images that score as well, times the number of keys."""
        count, channels, height, width = self._keys.shape
        if picture.size != (width, height):
            raise ImageError(
                f"The tuned generators make {width} x {height} pixels, not {picture.width} x {picture.height}."
            )
        pixels = np.atleast_3d(np.asarray(picture.convert("L" if channels == 1 else "RGB"))).transpose(2, 0, 1)
        scores = self._keys.reshape(count, -1) @ (pixels.ravel() / np.float32(127.5) - 1)
        name, plane = list(self._planes.items())[scores.argmax()]
        chance = count * (1 + int((plane.held_out >= scores.max()).sum())) / (1 + len(plane.held_out))
        return {"owner": name if (scores > 0).sum() == 1 else None, "p_value": min(chance, 1.0), "others": []}
