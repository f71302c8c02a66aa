"""Where in the marked frame an image may lie. It is found by the guide alone, so no key is favoured by the search."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from semlens.attribution.pattern import (
    ALONG,
    DOWN,
    GUIDE_WAVES,
    STEPS,
    WHOLE,
    Array,
    Span,
    middles,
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
# The lines of the spectrum to a wave. The nearest is out of phase by at most 0.2 radians.
_FINER = 4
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
            before, down = down, _refined(found.T, waves.T, along, down)
            if down == before:
                break
        yield found, down, along


def guide_waves(guide: bytes) -> Array:
    return np.asarray(signs(guide) * (np.hypot(DOWN, ALONG) < GUIDE_WAVES))


def _crops(found: Array, waves: Array) -> Iterator[tuple[Span, Span]]:
    """For each height and width, the guide's fit at every offset is a product of matrices, by the rule for the
    cosine of a sum. The waves that a crop would show are looked up in one fine spectrum."""
    spectrum = _phases(found.shape[0]) @ found @ _phases(found.shape[1]).T
    best, tiled, sides = [], np.tile(waves, (2, 2)), _sides()
    for width, columns, lefts in sides:
        narrowed = spectrum.take(columns, 1)
        for height, rows, tops in sides:
            shown = narrowed.take(rows, 0)
            shown *= tiled
            fits = tops @ shown @ lefts.T if len(tops) < len(lefts) else tops @ (shown @ lefts.T)
            down, along = divmod(int(fits.argmax()), len(lefts))
            top, left = _OFFSET_STRIDE * down, _OFFSET_STRIDE * along
            best.append((-float(fits[down, along]), top, top + height, left, left + width))
    edges = np.array([own[1:] for own in sorted(best)])
    for _ in range(_CROPS):
        top, bottom, left, right = edges[0].tolist()
        yield Span(top, bottom), Span(left, right)
        edges = edges[np.abs(edges - edges[0]).max(1) > _NEAR]


@lru_cache(8)
def _phases(cells: int) -> Array:
    """The spectrum's cosines and then its sines, about the middle of a side."""
    numbers = np.arange(_FINER * GUIDE_WAVES)[:, None] / _FINER
    angles = np.pi * numbers * ((np.arange(cells) + 0.5) / cells - 0.5)
    return np.vstack([np.cos(angles) * (numbers < cells), np.sin(angles) * (numbers < cells)]).astype(np.float32)


@lru_cache(1)
def _sides() -> list[tuple[int, Array, Array]]:
    """Each length, where the spectrum has its waves, and their phases at each offset."""
    sides = []
    for length in _LENGTHS:
        lines = np.rint(np.arange(GUIDE_WAVES) * _FINER * length / STEPS).astype(np.intp)
        offsets = _turns(np.arange(0, STEPS - length + 1, _OFFSET_STRIDE) + length / 2)
        sides.append((length, np.hstack([lines, lines + _FINER * GUIDE_WAVES]), offsets))
    return sides


def _turns(steps: Array, sign: int = -1) -> Array:
    """For each place in the frame, the cosines of the guide's waves, and then their sines with that sign."""
    angles = np.outer((steps * np.pi / STEPS).astype(np.float32), np.arange(GUIDE_WAVES, dtype=np.float32))
    return np.hstack([np.cos(angles), sign * np.sin(angles)])


def _refined(found: Array, waves: Array, down: Span, along: Span) -> Span:
    """The span along, with each end nudged to where the guide fits best."""
    rows, cells = found.shape
    amounts = (waves_over(down, rows, GUIDE_WAVES) @ found).T @ waves
    fit_of_nudge = (np.tile(amounts, 2) * _turns(middles(along, cells))) @ _turns(_NUDGES, 1).T
    start, end = divmod(int(fit_of_nudge.take(_nudged(cells)).sum(0).argmax()), len(_NUDGES))
    return Span(along.start + int(_NUDGES[start]), along.end + int(_NUDGES[end]))


@lru_cache(8)
def _nudged(cells: int) -> Array:
    """For each cell and each pair of nudges at the ends, the index of the cell's own nudge."""
    starts, ends = np.indices((len(_NUDGES),) * 2).reshape(2, -1)
    cell = np.arange(cells)[:, None]
    return np.asarray(cell * len(_NUDGES) + np.rint(starts + (ends - starts) * (cell + 0.5) / cells).astype(np.intp))
