"""The ray caster. Everything is an upright box and the camera is level, so the rays of one column of pixels share
their course over the floor: each box is crossed once a column, and a pixel only has its heights left to compare.

A box is a row of x, z, half width, half depth, the cosine and sine of its yaw, bottom and top. Its label has the
instance in bits 0-15 and the kind in bits 16-23; drawing adds the brightness above them.
"""

from typing import Any, NamedTuple

import numpy as np

from semlens.navigation.compiling import Array, kernel

EYE_HEIGHT = 1.25
# What lies farther shows as kind 0, at this depth.
FAR = 100.0
FLOOR, CEILING, WALL = 1, 2, 3

# Typed constants keep the loops in 32 bits, and unsigned indices need no check of their sign.
_F: Any = np.float32
_U: Any = np.uint64
_EYE, _TINY, _HUGE = _F(EYE_HEIGHT), _F(1e-6), _F(1e9)
_ZERO, _HALF, _ONE = _F(0), _F(0.5), _F(1)
_FLOOR, _CEILING = np.uint32(235 << 24 | FLOOR << 16), np.uint32(245 << 24 | CEILING << 16)
_TOP, _UNDERSIDE = np.uint32(255 << 24), np.uint32(110 << 24)
_DIAGONAL = _F(2**0.5)


class Geometry(NamedTuple):
    """The boxes of some worlds, in groups that are culled as one.

    A row of `circles` has the x, z and radius around a group, whose boxes run from one `firsts` to the next. A row of
    `worlds` has a world's first group, its first that is not of full-height walls, and its end.
    """

    boxes: Array
    labels: Array
    circles: Array
    firsts: Array
    worlds: Array
    ceilings: Array


@kernel
def canvas(size: int) -> tuple[Array, Array, Array]:
    """Working space for `draw`: numbers and labels by column, and labels by pixel."""
    columns = np.empty((5, size), np.float32)
    for index in range(size):
        columns[0, index] = (2 * index + 1 - size) / size if 2 * index + 1 != size else 1e-9
        columns[1, index] = -1 / columns[0, index]
    return columns, np.empty((2, size), np.uint32), np.empty((size, size), np.uint32)


@kernel
def draw(
    scene: Geometry, world: int, eye: Array, reach: float, columns: Array, tags: Array, labels: Array, depth: Array
) -> None:
    """Fill `labels` and `depth` with the 90 degree view from `eye`: x, z, and the cosine and sine of the yaw.

    Rays end `reach` away over the floor.
    """
    boxes, size = scene.boxes, len(depth)
    x, z, cos, sin, half = eye[0], eye[1], eye[2], eye[3], _F(size / 2)
    # By column: the ray's slope, the nearest wall, and where it enters and leaves the box in hand. By row: 1 / slope.
    slope, rise, wall, enter, leave = columns[0], columns[1], columns[2], columns[3], columns[4]
    wall_tag, side_tag = tags[0], tags[1]
    for c in range(size):
        wall[c], wall_tag[c] = _F(reach) / np.sqrt(_ONE + slope[c] * slope[c]), 0

    for layer in range(2):
        for group in range(scene.worlds[world, layer], scene.worlds[world, layer + 1]):
            dx, dz, radius = scene.circles[group, 0] - x, scene.circles[group, 1] - z, scene.circles[group, 2]
            across, ahead = dx * cos - dz * sin, dx * sin + dz * cos
            if abs(across) - ahead > radius * _DIAGONAL or ahead - radius > reach:
                continue
            if ahead > radius:
                near, far = _ONE / (ahead - radius), _ONE / (ahead + radius)
                left, right = across - radius, across + radius
                start, stop = _pixels(min(left * near, left * far), max(right * near, right * far), half)
                while start < stop and wall[start] < ahead - radius:
                    start += _U(1)
                if start >= stop:
                    continue

            for box in range(scene.firsts[group], scene.firsts[group + 1]):
                dx, dz, wide, deep = boxes[box, 0] - x, boxes[box, 1] - z, boxes[box, 2], boxes[box, 3]
                box_cos, box_sin = boxes[box, 4], boxes[box, 5]
                a, b = box_cos * cos + box_sin * sin, box_sin * cos - box_cos * sin
                left, right = _span(dx * cos - dz * sin, dx * sin + dz * cos, wide, deep, a, b)
                start, stop = _pixels(left, right, half)
                if start >= stop:
                    continue
                u, v = dx * box_cos - dz * box_sin, dx * box_sin + dz * box_cos
                label = scene.labels[box]
                end = np.uint32(label | np.uint32(_F(150) + _F(60) * abs(box_sin)) << 24)
                front = np.uint32(label | np.uint32(_F(150) + _F(60) * abs(box_cos)) << 24)
                for c in range(start, stop):
                    over_u, over_v = _ONE / (slope[c] * a - b), _ONE / (slope[c] * b + a)
                    in_u, in_v = u * over_u - wide * abs(over_u), v * over_v - deep * abs(over_v)
                    enter[c], side_tag[c] = max(in_u, in_v), end if in_u > in_v else front
                    leave[c] = min(u * over_u + wide * abs(over_u), v * over_v + deep * abs(over_v))
                if layer == 0:
                    for c in range(start, stop):
                        hit = (enter[c] <= leave[c]) & (enter[c] > _ZERO) & (enter[c] < wall[c])
                        wall[c], wall_tag[c] = enter[c] if hit else wall[c], side_tag[c] if hit else wall_tag[c]
                    continue

                near, far, first, last = _HUGE, _ZERO, stop, start
                for c in range(start, stop):
                    if enter[c] <= leave[c] and enter[c] < wall[c]:
                        near, far = min(near, enter[c]), max(far, leave[c])
                        first, last = min(first, c), c + _U(1)
                if far <= _ZERO:
                    continue
                near, low, high = max(near, _TINY), boxes[box, 6] - _EYE, boxes[box, 7] - _EYE
                top, bottom = _pixels(-max(high / near, high / far), -min(low / near, low / far), half)
                for r in range(top, bottom):
                    down = rise[r] < _ZERO
                    in_y, out_y = (high if down else low) * rise[r], (low if down else high) * rise[r]
                    flat = np.uint32(label | (_TOP if down else _UNDERSIDE))
                    for c in range(first, last):
                        t = max(enter[c], in_y)
                        if (t <= min(leave[c], out_y)) & (t > _ZERO) & (t < depth[r, c]):
                            depth[r, c], labels[r, c] = t, flat if in_y > enter[c] else side_tag[c]

        if layer == 0:
            for row in range(size):
                down = rise[row] < _ZERO
                t = (-_EYE if down else scene.ceilings[world] - _EYE) * rise[row]
                flat = _FLOOR if down else _CEILING
                for column in range(size):
                    depth[row, column] = min(t, wall[column])
                    labels[row, column] = flat if t < wall[column] else wall_tag[column]


@kernel
def _span(across: float, ahead: float, wide: float, deep: float, a: float, b: float) -> tuple[float, float]:
    """The least and the greatest slope of a box's corners. `a` and `b` turn its axes into the camera's."""
    left, right = _HUGE, -_HUGE
    last_x, last_z = across + wide * a - deep * b, ahead - wide * b - deep * a
    for u, v in ((wide, deep), (-wide, deep), (-wide, -deep), (wide, -deep)):
        x, z = across + u * a + v * b, ahead - u * b + v * a
        if z > _ZERO:
            left, right = min(left, x / z), max(right, x / z)
        if (z > _ZERO) != (last_z > _ZERO):  # This edge passes beside the camera, and so leaves the view on that side.
            if (x * last_z - last_x * z) * (last_z - z) > _ZERO:
                right = _HUGE
            else:
                left = -_HUGE
        last_x, last_z = x, z
    return left, right


@kernel
def _pixels(low: float, high: float, half: float) -> tuple[int, int]:
    """The range of pixels whose slopes lie between two."""
    start = np.ceil(min(max(low, -_ONE), _ONE) * half + half - _HALF)
    stop = np.floor(min(max(high, -_ONE), _ONE) * half + half + _HALF)
    return _U(np.int32(start)), _U(np.int32(stop))


@kernel
def render(
    scene: Geometry, worlds: Array, eyes: Array, depth: Array, semantic: Array, instance: Array, brightness: Array
) -> None:
    """One view for each of `eyes`. `brightness` may be empty."""
    size = depth.shape[1]
    columns, tags, labels = canvas(size)
    flat = labels.ravel()
    for view in range(len(eyes)):
        draw(scene, worlds[view], eyes[view], FAR, columns, tags, labels, depth[view])
        kinds, instances = semantic[view].ravel(), instance[view].ravel()
        for pixel in range(size * size):
            kinds[pixel], instances[pixel] = np.uint8(flat[pixel] >> 16), np.uint16(flat[pixel])
        if len(brightness):
            shades = brightness[view].ravel()
            for pixel in range(size * size):
                shades[pixel] = np.uint8(flat[pixel] >> 24)


@kernel
def paint(colours: Array, firsts: Array, depth: Array, semantic: Array, instance: Array, brightness: Array) -> Array:
    """RGB from a render. A view's colours start at its row of `firsts`: those of kinds 0 to 3, then of instances."""
    views, size = depth.shape[:2]
    rgb = np.empty((views, size, size, 3), np.uint8)
    for view in range(views):
        for row in range(size):
            for column in range(size):
                thing = instance[view, row, column]
                colour = firsts[view] + (WALL + thing if thing else semantic[view, row, column])
                light = _F(brightness[view, row, column]) / (_F(255) + _F(9) * depth[view, row, column])
                for channel in range(3):
                    rgb[view, row, column, channel] = np.uint8(_F(colours[colour, channel]) * light)
    return rgb


@kernel
def survey(scene: Geometry, eyes: Array, size: int, reach: float) -> Array:
    """Rows of an eye's index, a kind, and its pixels within `reach` of that eye, in the first world."""
    columns, tags, labels = canvas(size)
    depth, pixels = np.empty((size, size), np.float32), np.zeros(256, np.int32)
    found, count, flat = np.empty((1024, 3), np.int32), 0, labels.ravel()
    for view in range(len(eyes)):
        close = False
        for group in range(scene.worlds[0, 1], scene.worlds[0, 2]):
            dx, dz = scene.circles[group, 0] - eyes[view, 0], scene.circles[group, 1] - eyes[view, 1]
            close |= dx * dx + dz * dz < (reach + scene.circles[group, 2]) ** 2
        if not close:
            continue
        draw(scene, 0, eyes[view], reach, columns, tags, labels, depth)
        for pixel in range(size * size):
            if flat[pixel] & 0xFFFF:
                pixels[flat[pixel] >> 16 & 255] += 1
        for kind in range(256):
            if pixels[kind]:
                if count == len(found):
                    found = np.concatenate((found, found))
                found[count, 0], found[count, 1], found[count, 2], pixels[kind] = view, kind, pixels[kind], 0
                count += 1
    return found[:count]
