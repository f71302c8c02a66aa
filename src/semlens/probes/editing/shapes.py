"""Small operations on masks."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Pixels = NDArray[Any]
Window = tuple[slice, slice]


def area(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def bounds(mask: Mask) -> tuple[int, int, int, int]:
    """Left, top, width and height."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return left, top, width, height


def window(mask: Mask, margin: float) -> Window:
    """The rows and columns of the mask's box, widened by `margin` pixels within the picture."""
    (left, top, width, height), pad = bounds(mask), round(margin)
    rows, columns = mask.shape
    return slice(max(top - pad, 0), min(top + height + pad, rows)), slice(
        max(left - pad, 0), min(left + width + pad, columns)
    )


def distance(mask: Mask) -> Pixels:
    """From each pixel to the nearest of the mask."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def grown(mask: Mask, radius: float) -> Mask:
    result, near = np.zeros(mask.shape, bool), window(mask, radius + 1)
    result[near] = distance(mask[near]) <= radius
    return result


def closed(mask: Mask, radius: float) -> Mask:
    """With the gaps narrower than twice `radius` filled."""
    result, near = mask.copy(), window(mask, radius + 2)
    result[near] |= distance(distance(mask[near]) > radius) > radius
    return result


def hull(mask: Mask) -> Mask:
    corners = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, 1) > 0


def pieces(mask: Mask) -> list[Mask]:
    """The connected parts of the mask's window, the largest first, less specks."""
    _, labels = cv2.connectedComponents(mask[window(mask, 1)].astype(np.uint8))
    sizes = np.bincount(labels.ravel().astype(np.intp))[1:]
    return [labels == part + 1 for part in np.argsort(-sizes, kind="stable") if sizes[part] > sizes.sum() / 50]


def resized(values: Pixels, shape: tuple[int, ...]) -> Pixels:
    """To `shape`'s rows and columns. A mask comes back as the share of each pixel that it covers."""
    values = values.astype(np.float32) if values.dtype == bool else values
    shrinking = shape[0] < values.shape[0]
    return cv2.resize(values, (shape[1], shape[0]), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def scaled(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    """Rows and columns, shrunk if `factor` is below 1."""
    return max(round(shape[0] * min(factor, 1)), 1), max(round(shape[1] * min(factor, 1)), 1)
