"""A mask from a box, by GrabCut."""

import math

import cv2
import numpy as np

from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.shapes import Mask, Pixels, area, bounds, pieces, resized, scaled, window

_SIDE = 80
# A colour is the object's if this share of its weight is in the middle of the box, not outside the box.
_OWN = 0.75
# GrabCut fails by keeping the whole box, or by keeping one patch of colour, which falls short of the box's sides.
_FILLS = (0.3, 0.94)
_SPANS = 0.88


def cut_out(pixels: Pixels, box: Mask) -> Mask:
    """Raises `Doubt` unless the result looks like one whole object."""
    near, mask = window(box, 0.25 * math.sqrt(area(box))), np.zeros_like(box)
    if min(bounds(box)[2:]) >= 8 and area(box) < 0.85 * box[near].size:
        shape = scaled(box[near].shape, _SIDE / math.sqrt(box[near].size))
        small = resized(pixels[near], shape)
        labels = _seeds(small, resized(box[near], shape) > 0.5)
        cv2.setRNGSeed(0)  # Its colour models start from k-means.
        cv2.grabCut(small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK)
        mask[near] = resized(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)), box[near].shape) > 0.5
    if (
        not _FILLS[0] * area(box) < area(mask) < _FILLS[1] * area(box)
        or min(np.divide(bounds(mask)[2:], bounds(box)[2:])) < _SPANS
        or not (parts := pieces(mask))
        or area(parts[0]) < 0.85 * area(mask)
    ):
        raise Doubt("no clear outline within the box")
    return mask


def _seeds(pixels: Pixels, box: Mask) -> Pixels:
    """At this size GrabCut gives up most objects for a shorter outline, unless some of their pixels are fixed."""
    left, top, width, height = bounds(box)
    rows, columns = np.indices(box.shape) + 0.5
    radius = np.hypot(2 * (columns - left) / width - 1, 2 * (rows - top) / height - 1)
    lightness, a, b = np.moveaxis(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB) // (32, 8, 8), -1, 0)
    bins = (a * 32 + b) * 8 + lightness

    def weights(where: Mask) -> Pixels:
        counts = np.bincount(bins[where], minlength=32 * 32 * 8).reshape(32, 32, 8) / max(area(where), 1)
        return np.asarray(cv2.GaussianBlur(counts, (3, 3), 0.5).ravel()[bins])

    middle, outside = weights(np.asarray(radius < 0.8)), weights(~box)
    own = cv2.blur(middle / (middle + outside + 1e-9), (3, 3)) > _OWN
    labels = np.where(box, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    labels[box & ((own & (radius < 1.15)) | (radius < 0.15))] = cv2.GC_FGD
    return labels
