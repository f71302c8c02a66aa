"""What a mark is: a sign for each cosine wave in a band, over the whole frame whatever its size.

Marks that were made must stay readable, so the band, the order of its waves and `chips` are part of the format.
"""

import hashlib
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from semlens.attribution.registry import SECRET_BYTES

type Array = NDArray[Any]

# Waves are numbered by their half-periods across the frame, down and along.
WAVES, GUIDE_WAVES, _LOWEST = 116, 84, 26
DOWN, ALONG = np.mgrid[:WAVES, :WAVES]
BAND = (np.hypot(DOWN, ALONG) >= _LOWEST) & (np.hypot(DOWN, ALONG) < WAVES)
WORDS = -(-int(BAND.sum()) // 64)
# The most cells along a side at which an image is read, and the steps in which places in the frame are given.
GRID, STEPS = 144, 1024
COSINES = np.cos(np.pi * np.outer(np.arange(WAVES), (np.arange(STEPS) + 0.5) / STEPS)).astype(np.float32)
# The variance of noise that is allowed for even where an image is flat.
_FLOOR = 2.0


class Span(NamedTuple):
    """The part of one side of the marked frame that an image shows, in `STEPS`. A mirrored one runs backwards."""

    start: int
    end: int


WHOLE = Span(0, STEPS)


def chips(secrets: bytes) -> Array:
    """A row of bits for each secret. A set bit is a negative wave."""
    rows = (secrets[at : at + SECRET_BYTES] for at in range(0, len(secrets), SECRET_BYTES))
    stream = b"".join(hashlib.shake_256(b"semlens mark 1" + own).digest(8 * WORDS) for own in rows)
    return np.frombuffer(stream, np.uint64).reshape(-1, WORDS)


def signs(secret: bytes) -> Array:
    """One secret's waves, with zeros outside the band."""
    waves = np.zeros(BAND.shape, np.float32)
    waves[BAND] = 1 - 2 * np.unpackbits(chips(secret).view(np.uint8), count=BAND.sum()).astype(np.float32)
    return waves


def detail(grey: Array) -> tuple[Array, Array]:
    """On the grid: how each cell differs from its neighbours, and the variance of that around it."""
    size = (min(grey.shape[1], GRID), min(grey.shape[0], GRID))
    if min(grey.shape) < 8 * GRID:  # With more pixels to a cell, they are not worth a copy as floats.
        grey = grey.astype(np.float32)
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    rest = small - cv2.GaussianBlur(small, (0, 0), 1.0)
    return rest, cv2.GaussianBlur(rest * rest, (0, 0), 1.5)


def evidence(grey: Array) -> Array:
    """Each cell's detail, weighted by how little of the picture there is to hide a mark there."""
    rest, variance = detail(grey)
    return np.asarray(rest / (variance + _FLOOR))


def places(start: Array | int, end: Array | int, cells: int) -> Array:
    """The step of the frame under the middle of each cell."""
    return np.asarray(start + (end - start) * (np.arange(cells) + 0.5) / cells).astype(np.intp).clip(0, STEPS - 1)


def waves_over(span: Span, cells: int, count: int = WAVES) -> Array:
    """A row for each wave. Those too fine for so few cells are zero."""
    fits = np.arange(count) * abs(span.end - span.start) < cells * STEPS
    return np.asarray(COSINES[:count].take(places(*span, cells), 1) * fits[:, None])


def scores(found: Array, down: Span, along: Span, keys: Array) -> Array:
    """For each row of `keys`, the sum of its signs times the waves in the evidence, with a variance of 1.

    The waves are rounded to three bits and a sign, so that the sums are counts of bits.
    """
    waves = (waves_over(down, found.shape[0]) @ found @ waves_over(along, found.shape[1]).T)[BAND]
    sizes = np.zeros(64 * WORDS, np.uint8)
    sizes[: len(waves)] = np.minimum(np.abs(waves) * (2 / (waves.std() + 1e-9)) + 0.5, 7)
    against, disagreement = keys ^ np.packbits(np.resize(waves < 0, len(sizes))).view(np.uint64), np.zeros(len(keys))
    for bit in (1, 2, 4):
        disagreement += bit * np.bitwise_count(against & np.packbits(sizes & bit).view(np.uint64)).sum(1, np.int32)
    return np.asarray((sizes.sum() - 2 * disagreement) / max(float(np.linalg.norm(sizes)), 1))
