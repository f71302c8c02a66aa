"""The classical inpainter: a hole is filled with patches of its surroundings, chosen from coarse to fine.

Nodes on a grid over the hole each hold the offset of their source. Matching is in whole numbers, so that the result
does not depend on how a sum is split between threads.
"""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from semlens.probes.editing.shapes import Mask, Pixels, grown, resized, scaled, window

# For each level: the side of a square with as many pixels, the nodes' spacing, and the rounds of matching.
_LEVELS = ((40, 2, 4), (76, 2, 2), (140, 3, 1))
_REACH = 3
_SIDE = 2 * _REACH + 1
# The cost of a source's squared distance, down and across. Scenes change less from side to side than with height.
_FAR = np.array([240, 30])
_NEIGHBOURS = np.array([(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)])


def fill(pixels: Pixels, hole: Mask, shunned: Mask) -> Pixels:
    """RGB `pixels` with the hole filled from what lies outside both it and `shunned`."""
    unknown, level = hole | shunned, None
    features = np.dstack([pixels, _roughness(pixels)])
    for side, spacing, rounds in _LEVELS:
        shape = scaled(hole.shape, side / math.sqrt(hole.size))
        finer = _Level(resized(features, shape), resized(hole, shape) > 0, resized(unknown, shape) > 0, spacing)
        if len(finer.sources):
            finer.solve(level, rounds)
            level = finer
    return _bytes(_spread(pixels, ~unknown)) if level is None else _blended(pixels, level, hole, unknown)


def _roughness(pixels: Pixels) -> Pixels:
    """Shrinking hides texture. Without this channel, grass would be filled from any smooth green."""
    edges = cv2.convertScaleAbs(cv2.Laplacian(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.CV_16S), alpha=2)
    return cv2.blur(edges, (3, 3))


class _Level:
    def __init__(self, features: Pixels, hole: Mask, unknown: Mask, spacing: int) -> None:
        self.shape, self.spacing, self._unknown = hole.shape, spacing, unknown
        square = np.ones((_SIDE, _SIDE), np.uint8)
        self._usable = cv2.dilate(unknown.view(np.uint8), square, borderValue=1) == 0
        self.sources = np.argwhere(self._usable)
        self.image = features
        grid = np.pad(cv2.dilate(hole.view(np.uint8), square), (0, spacing), "edge")[::spacing, ::spacing]
        self._nodes = np.argwhere(grid)
        self._places = np.minimum(self._nodes * spacing, np.array(self.shape) - 1)
        self.offsets = np.zeros((*grid.shape, 2), np.int64)

    def solve(self, coarser: _Level | None, rounds: int) -> None:
        self.image = _bytes(_spread(self.image, ~self._unknown))
        if coarser:
            ratio = np.array(self.shape) / coarser.shape
            above = coarser.offsets_at(np.rint(self._places / ratio / coarser.spacing).astype(int))
            self._vote(self._settled(np.rint(self._places + above * ratio).astype(int)))
        for turn in range(rounds):
            self._vote(self._improved() if coarser else self._best(trust=turn + 1))

    def offsets_at(self, nodes: Pixels) -> Pixels:
        last = np.array(self.offsets.shape[:2]) - 1
        return np.asarray(self.offsets[tuple(np.moveaxis(nodes.clip(0, last), -1, 0))])

    def _settled(self, places: Pixels) -> Pixels:
        """Each place, or the nearest that is a usable source."""
        _, nearest = cv2.distanceTransformWithLabels(
            (~self._usable).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        places = places.clip(0, np.array(self.shape) - 1)
        return np.asarray(self.sources[nearest[places[..., 0], places[..., 1]].astype(np.intp) - 1])

    def _best(self, trust: int) -> Pixels:
        """Of all sources. A guessed pixel counts `trust` against a real one's 6."""
        wanted, offered = (_patches(self.image, at).astype(float) for at in (self._places, self.sources))
        weights = _patches(np.where(self._unknown, trust, 6)[..., None].repeat(4, 2), self._places).astype(float)
        costs = weights @ (offered**2).T - 2 * (weights * wanted) @ offered.T
        for axis in (0, 1):
            costs += 3 * _FAR[axis] * np.subtract.outer(self._places[:, axis], self.sources[:, axis]) ** 2
        return np.asarray(self.sources[costs.argmin(axis=1)])

    def _improved(self) -> Pixels:
        """Of the sources that a node's neighbours have, and those beside its own."""
        borrowed = self.offsets_at(self._nodes[:, None] + 2 * _NEIGHBOURS)
        offsets = np.concatenate([borrowed, borrowed[:, :1] + _NEIGHBOURS[1:]], axis=1)
        tried = self._settled(self._places[:, None] + offsets)
        gaps = _patches(self.image, tried).astype(np.int16) - _patches(self.image, self._places)[:, None]
        costs = np.einsum("ijk,ijk->ij", gaps, gaps, dtype=np.int32)
        return np.asarray(tried[np.arange(len(tried)), costs.argmin(axis=1)])

    def _vote(self, sources: Pixels) -> None:
        """Adopt the sources, and make each unknown pixel the mean of the patches over it."""
        self.offsets[tuple(self._nodes.T)] = sources - self._places
        rows, columns = self.shape[0] + 2 * _REACH, self.shape[1] + 2 * _REACH
        within = np.add.outer(np.arange(_SIDE) * columns, np.arange(_SIDE)).ravel()
        targets = np.add.outer(self._places @ (columns, 1), within).ravel()
        votes = [None, *_patches(self.image, sources).reshape(-1, 4).T]
        flat = np.stack([np.bincount(targets, vote, rows * columns) for vote in votes], axis=-1)
        sums = flat.reshape(rows, columns, 5)[_REACH:-_REACH, _REACH:-_REACH]
        voted = self._unknown & (sums[..., 0] > 0)
        self.image[voted] = np.rint(sums[voted][:, 1:] / sums[voted][:, :1])


def _patches(image: Pixels, places: Pixels) -> Pixels:
    padded = np.pad(image, ((_REACH, _REACH), (_REACH, _REACH), (0, 0)), "edge")
    squares = sliding_window_view(padded.reshape(len(padded), -1), (_SIDE, _SIDE * 4))
    return np.asarray(squares[places[..., 0], places[..., 1] * 4].reshape(*places.shape[:-1], -1))


def _blended(pixels: Pixels, level: _Level, hole: Mask, unknown: Mask) -> Pixels:
    """Copy at full size, each pixel by its four nodes' offsets, then shade the copy to meet the rim of the hole."""
    near = window(hole, 3)
    ratio = np.array(hole.shape) / level.shape
    down, across = (np.arange(part.start, part.stop, dtype=np.float32) for part in near)
    rows, columns = (
        ((at + 0.5) / step - 0.5).clip(0) / level.spacing for at, step in zip((down, across), ratio, strict=True)
    )
    shifts = np.rint(level.offsets * ratio).astype(np.float32)
    # Blanked, because a source's edge may round into the hole.
    clean = np.where(unknown[..., None], resized(level.image, hole.shape)[..., :3], pixels)
    copy = np.zeros((len(down), len(across), 3), np.float32)
    for row, column in ((0, 0), (0, 1), (1, 0), (1, 1)):
        shift = shifts.take(rows.astype(int) + row, 0, mode="clip").take(columns.astype(int) + column, 1, mode="clip")
        x, y = shift[..., 1] + across, shift[..., 0] + down[:, None]
        weight = np.outer(_share(rows % 1, row), _share(columns % 1, column)).astype(np.float32)
        copy += cv2.remap(clean, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT) * weight[..., None]
    rim = grown(hole, 3)[near] & ~unknown[near]
    result = pixels.copy()
    result[near] = _bytes(copy + _spread(pixels[near] - copy, rim))
    return result


def _share(fraction: Pixels, far: int) -> Pixels:
    """Steeper than linear, since an even mean of four textures is a blur."""
    steep = ((fraction - 0.5) * 2 + 0.5).clip(0, 1)
    return np.asarray(steep if far else 1 - steep)


def _spread(values: Pixels, known: Mask) -> Pixels:
    """The known values, carried smoothly into the rest."""
    weights = np.repeat(known[..., None], values.shape[2], axis=2).astype(np.float32)
    pyramid: list[tuple[Pixels, Pixels]] = [(values * weights, weights)]
    while max(pyramid[-1][1].shape[:2]) > 1:
        pyramid.append((cv2.pyrDown(pyramid[-1][0]), cv2.pyrDown(pyramid[-1][1])))
    smooth = np.zeros_like(pyramid[-1][0])
    for total, weight in reversed(pyramid):
        trust = np.minimum(weight * 4, 1) if weight is not pyramid[-1][1] else 1
        smooth = total / np.maximum(weight, 1e-9) * trust + resized(smooth, total.shape) * (1 - trust)
    return smooth


def _bytes(values: Pixels) -> Pixels:
    return np.asarray(np.rint(values).clip(0, 255), np.uint8)
