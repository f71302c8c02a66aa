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
_COSINES = np.cos(np.pi * np.outer((np.arange(STEPS) + 0.5) / STEPS, np.arange(WAVES))).astype(np.float32)
# The variance of noise that is allowed for even where an image is flat.
_FLOOR = 2.0
# How many keys are scored in full, and how many fit in the processor's cache.
_SCORED, _BLOCK = 32, 512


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


def middles(span: Span, cells: int) -> Array:
    """Where in the frame the middle of each cell lies."""
    return span.start + (span.end - span.start) * (np.arange(cells) + 0.5) / cells


def waves_over(span: Span, cells: int, count: int = WAVES) -> Array:
    """A row for each wave. Those too fine for so few cells are zero."""
    waves: Array = _COSINES[:, :count][middles(span, cells).astype(np.intp).clip(0, STEPS - 1)].T
    waves[np.arange(count) * abs(span.end - span.start) >= cells * STEPS] = 0
    return waves


def scores(found: Array, down: Span, along: Span, keys: Array) -> Array:
    """For each row of `keys`, the sum of its signs times the waves in the evidence, with a variance of 1.

    The waves are rounded to three bits and a sign, so that the sums are counts of bits. Of many keys, only those that
    agree best with the larger waves are scored, and the rest get 0.
    """
    waves = (waves_over(down, found.shape[0]) @ found @ waves_over(along, found.shape[1]).T)[BAND]
    sizes, negative = np.zeros(64 * WORDS, np.uint8), np.zeros(64 * WORDS, bool)
    sizes[: len(waves)] = np.minimum(np.abs(waves) * (2 / (waves.std() + 1e-9)) + 0.5, 7)
    negative[: len(waves)] = waves < 0
    seen = np.packbits(negative).view(np.uint64)

    def disagreement(rows: Array, among: Array) -> Array:
        against = rows ^ seen
        against &= np.packbits(among).view(np.uint64)
        return np.asarray(np.bitwise_count(against).sum(1, np.int16), np.int32)

    result, scored = np.zeros(len(keys)), np.arange(len(keys))
    if len(keys) > _SCORED:
        larger = sizes > 1
        rough = [disagreement(keys[at : at + _BLOCK], larger) for at in range(0, len(keys), _BLOCK)]
        scored = np.concatenate(rough).argpartition(_SCORED)[:_SCORED]
    against = sum(bit * disagreement(keys[scored], sizes & bit) for bit in (1, 2, 4))
    result[scored] = (int(sizes.sum()) - 2 * against) / max(float(np.linalg.norm(sizes)), 1)
    return result
