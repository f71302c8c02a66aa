"""Masks as COCO stores them: polygons, or run lengths. They stay packed until an edit needs one.

pycocotools trusts its input: far-flung corners make it allocate gigabytes, and runs that fall short leave memory
unset. So it sees only checked polygons, and runs are unpacked here.
"""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from semlens.formats.images import MAX_PIXELS

# No outline is longer than this many times the picture's width and height together, or than `_LONGEST` pixels.
_WINDING = 100
_LONGEST = 2_000_000
_MAX_DIGITS = 7


class _Runs(msgspec.Struct):
    size: tuple[int, int]
    counts: list[int] | str


class Outline(msgspec.Struct, frozen=True, gc=False):
    """`np.asarray` unpacks it, and raises ValueError if it is malformed."""

    json: bytes | msgspec.Raw
    height: int
    width: int

    @classmethod
    def of(cls, mask: NDArray[np.bool_]) -> Outline:
        from pycocotools.mask import encode

        runs = encode(np.asfortranarray(mask, np.uint8))
        return cls(msgspec.json.encode(_Runs(runs["size"], runs["counts"].decode())), *mask.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.bool_]:
        return self.at(self.height, self.width)

    def at(self, height: int, width: int) -> NDArray[np.bool_]:
        """The mask at another size, without unpacking it at its own."""
        for rows, columns in ((self.height, self.width), (height, width)):
            if min(rows, columns) < 1 or rows * columns > MAX_PIXELS:
                raise ValueError(f"a mask cannot have {columns} x {rows} pixels")
        try:
            stored = msgspec.json.decode(self.json, type=list[list[float]] | _Runs)
        except (msgspec.DecodeError, RecursionError) as error:
            raise ValueError(f"a mask is polygons or run lengths: {error}") from error
        return self._drawn(stored, height, width) if isinstance(stored, list) else self._sampled(stored, height, width)

    def _drawn(self, polygons: list[list[float]], height: int, width: int) -> NDArray[np.bool_]:
        from pycocotools import mask

        if any(len(polygon) % 2 for polygon in polygons):
            raise ValueError("a polygon has an odd number of coordinates")
        shapes = [np.reshape(polygon, (-1, 2)) / (self.width, self.height) for polygon in polygons if len(polygon) >= 6]
        if not shapes:
            raise ValueError("no polygon has three corners")
        if any(np.abs(shape - 0.5).max() > 1.5 for shape in shapes):
            raise ValueError("a polygon has a corner far outside the picture")
        shapes = [shape * (width, height) for shape in shapes]
        length = sum(np.abs(shape - np.roll(shape, 1, axis=0)).sum() for shape in shapes)
        if length > min(_WINDING * (width + height), _LONGEST):
            raise ValueError("the polygons are too long to be an outline")
        runs = mask.merge(mask.frPyObjects([shape.ravel().tolist() for shape in shapes], height, width))
        return _unpacked(_lengths(runs["counts"].decode()), height, width)

    def _sampled(self, runs: _Runs, height: int, width: int) -> NDArray[np.bool_]:
        if runs.size != (self.height, self.width):
            raise ValueError(f"run lengths of size {list(runs.size)} are for a picture of {[self.height, self.width]}")
        lengths = _lengths(runs.counts) if isinstance(runs.counts, str) else runs.counts
        if min(lengths, default=0) < 0 or sum(lengths) != self.height * self.width:
            raise ValueError("the run lengths do not add up to the picture")
        if (height, width) == runs.size:
            return _unpacked(lengths, height, width)
        rows = (2 * np.arange(height) + 1) * self.height // (2 * height)
        columns = (2 * np.arange(width) + 1) * self.width // (2 * width)
        if height > self.height or width > self.width:
            return _unpacked(lengths, *runs.size)[np.ix_(rows, columns)]
        places = (columns[:, None] * self.height + rows).ravel()
        return _unpacked(np.diff(np.searchsorted(places, np.cumsum(lengths)), prepend=0).tolist(), height, width)


def _unpacked(lengths: list[int], height: int, width: int) -> NDArray[np.bool_]:
    """Runs go down the columns, and the first is of pixels outside the mask."""
    return np.ascontiguousarray(np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(width, height).T)


def _lengths(text: str) -> list[int]:
    """A character holds five bits of a signed number, and a flag for more. From the fourth on, they are differences."""
    lengths: list[int] = []
    value = shift = 0
    for character in text:
        if not 0 <= (digit := ord(character) - ord("0")) < 64 or shift == 5 * _MAX_DIGITS:
            raise ValueError("the run lengths are not in COCO's code")
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            lengths.append(value - (digit >> 4 << shift) + (lengths[-2] if len(lengths) > 2 else 0))
            value = shift = 0
    if shift:
        raise ValueError("the run lengths are cut short")
    return lengths
