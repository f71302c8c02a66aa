"""A mask from a box, by GrabCut."""

import math

import cv2
import numpy as np

from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.shapes import Mask, Pixels, area, bounds, pieces, resized, scaled, window

_SIDE = 72
_ROUNDS = 2
# GrabCut fails by keeping the whole box, or by keeping one patch of colour, which falls short of the box's sides.
_FILLS = (0.3, 0.92)
_SPANS = 0.88


def cut_out(pixels: Pixels, box: Mask) -> Mask:
    """Raises `Doubt` unless the result looks like one whole object."""
    near = window(box, 0.25 * math.sqrt(area(box)))
    shape = scaled(box[near].shape, _SIDE / math.sqrt(box[near].size or 1))
    inside = resized(box[near], shape) > 0.5 if area(box) else box
    if min(area(inside), area(~inside)) < max(inside.size / 8, 25):
        raise Doubt("no clear outline within the box")
    labels = np.where(inside, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)  # Its colour models start from k-means.
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(resized(pixels[near], shape), labels, (0, 0, 0, 0), *models, _ROUNDS, cv2.GC_INIT_WITH_MASK)
    mask = np.zeros_like(box)
    mask[near] = resized(labels == cv2.GC_PR_FGD, box[near].shape) > 0.5
    if (
        not _FILLS[0] < area(mask) / area(box) < _FILLS[1]
        or min(np.divide(bounds(mask)[2:], bounds(box)[2:])) < _SPANS
        or area(pieces(mask)[0]) < 0.9 * area(mask)
    ):
        raise Doubt("no clear outline within the box")
    return mask
