"""Where in the marked frame an image may lie. It is found by the guide alone, so no key is favoured by the search."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from semlens.attribution.pattern import (
    ALONG,
    COSINES,
    DOWN,
    GUIDE_WAVES,
    STEPS,
    WHOLE,
    Array,
    Span,
    places,
    signs,
    waves_over,
)

# A crop keeps at least this share of each side.
SMALLEST = 0.7
_CROPS = 10
# The whole frame in its eight turns and mirrorings, and the crops that fit the guide best.
ALIGNMENTS = 8 + _CROPS
_LENGTHS = range(STEPS, int(SMALLEST * STEPS) - 8, -16)
_OFFSET_STRIDE, _NEAR = 4, 14
_NUDGES = np.arange(-8, 9)


def alignments(found: Array, guide: bytes) -> Iterator[tuple[Array, Span, Span]]:
    """The evidence, perhaps transposed, with its spans down and along. The likeliest come first."""
    for turned in (found, found.T):
        for down in (WHOLE, Span(STEPS, 0)):
            for along in (WHOLE, Span(STEPS, 0)):
                yield turned, down, along
    waves = guide_waves(guide)[:GUIDE_WAVES, :GUIDE_WAVES]
    for down, along in _crops(found, waves):
        for _ in range(2):
            along = _refined(found, waves, down, along)
            down = _refined(found.T, waves.T, along, down)
        yield found, down, along


def guide_waves(guide: bytes) -> Array:
    return np.asarray(signs(guide) * (np.hypot(DOWN, ALONG) < GUIDE_WAVES))


def _crops(found: Array, waves: Array) -> Iterator[tuple[Span, Span]]:
    """For each height and width, the guide's fit at every offset is a product of matrices, by the rule for the
    cosine of a sum."""
    best, tiled, offsets = [], np.tile(waves, (2, 2)), _offsets()
    rows = [(height, _phases(height, found.shape[0]) @ found) for height in _LENGTHS]
    for width in _LENGTHS:
        columns, lefts = _phases(width, found.shape[1]).T, offsets[: (STEPS - width) // _OFFSET_STRIDE + 1].T
        for height, own in rows:
            fits = offsets[: (STEPS - height) // _OFFSET_STRIDE + 1] @ (own @ columns * tiled) @ lefts
            top, left = (_OFFSET_STRIDE * index for index in divmod(int(fits.argmax()), fits.shape[1]))
            best.append((-fits.max(), top, top + height, left, left + width))
    edges = np.array([own[1:] for own in sorted(best)])
    for _ in range(_CROPS):
        top, bottom, left, right = edges[0].tolist()
        yield Span(top, bottom), Span(left, right)
        edges = edges[np.abs(edges - edges[0]).max(1) > _NEAR]


@lru_cache(4 * len(_LENGTHS))
def _phases(length: int, cells: int) -> Array:
    numbers = np.arange(GUIDE_WAVES)[:, None]
    angles = np.pi * numbers * length / STEPS * (np.arange(cells) + 0.5) / cells
    fits = numbers * length < cells * STEPS
    return np.vstack([np.cos(angles) * fits, np.sin(angles) * fits]).astype(np.float32)


@lru_cache(1)
def _offsets() -> Array:
    angles = np.pi * np.outer(np.arange(0, STEPS, _OFFSET_STRIDE) / STEPS, np.arange(GUIDE_WAVES))
    return np.hstack([np.cos(angles), -np.sin(angles)]).astype(np.float32)


def _refined(found: Array, waves: Array, down: Span, along: Span) -> Span:
    """The span along, with each end nudged to where the guide fits best."""
    rows, cells = found.shape
    fit_of_place = (waves_over(down, rows, GUIDE_WAVES) @ found).T @ waves @ COSINES[:GUIDE_WAVES]
    starts, ends = (own.reshape(-1, 1) for own in np.meshgrid(along.start + _NUDGES, along.end + _NUDGES))
    best = fit_of_place[np.arange(cells), places(starts, ends, cells)].sum(1).argmax()
    return Span(int(starts[best, 0]), int(ends[best, 0]))
