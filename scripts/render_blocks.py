"""Render scenes in the manner of CLEVR, to train the network that reads them. It needs only Numba and Pillow.

    python scripts/render_blocks.py OUT COUNT

OUT gets images/ and scenes.jsonl, in CLEVR's layout. Lights and surfaces vary more widely than CLEVR's do, so that its
own pictures are just one more case. Coordinates are to the right of, away from and above the middle of the floor.
"""

import json
import sys
from pathlib import Path

import numpy as np
from numba import njit
from PIL import Image

WIDTH, HEIGHT, FOCAL = 480, 320, 525.0
SHAPES = ("sphere", "cylinder", "cube")
COLOURS = {
    "gray": (87, 87, 87), "red": (173, 35, 35), "blue": (42, 75, 215), "green": (29, 105, 20),
    "brown": (129, 74, 25), "purple": (129, 38, 192), "cyan": (41, 208, 208), "yellow": (255, 238, 51),
}  # fmt: skip
# A light's place, tint, power and breadth: the key, the fill and the back light.
LIGHTS = np.array(
    [[2, -7, 6, 1, 0.93, 0.82, 0.13, 0.07], [-6, 1, 3, 0.8, 0.88, 1, 0.09, 0.07], [2, 4, 6, 1, 1, 1, 0.09, 0.1]]
)
FAR = 1e9
type Vector = tuple[float, float, float]
type Array = np.ndarray


@njit(fastmath=True, inline="always")
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(fastmath=True, inline="always")
def along(a: Vector, b: Vector, t: float) -> Vector:
    return a[0] + t * b[0], a[1] + t * b[1], a[2] + t * b[2]


@njit(fastmath=True, inline="always")
def unit(a: Vector) -> Vector:
    return along((0.0, 0.0, 0.0), a, 1 / np.sqrt(dot(a, a) + 1e-12))


@njit(fastmath=True, inline="always")
def turned(a: Vector, cosine: float, sine: float) -> Vector:
    return a[0] * cosine + a[1] * sine, a[1] * cosine - a[0] * sine, a[2]


@njit(fastmath=True, inline="always")
def slab(start: float, step: float, radius: float) -> tuple[float, float]:
    first, second = (-radius - start) / (step + 1e-9), (radius - start) / (step + 1e-9)
    return min(first, second), max(first, second)


@njit(fastmath=True)
def nearest(things: Array, origin: Vector, ray: Vector, besides: int) -> tuple[float, int]:
    """A thing is its shape, x, y, radius, the cosine and sine of its turn, whether it is metal, and its colour."""
    best, found = FAR, -1
    for index in range(len(things)):
        shape, radius = things[index, 0], things[index, 3]
        own = origin[0] - things[index, 1], origin[1] - things[index, 2], origin[2] - radius
        middle = -dot(own, ray)
        miss = dot(own, own) - middle * middle
        if index == besides or miss > radius * radius * (1 + shape):
            continue
        if shape == 0:
            enters = leaves = middle - np.sqrt(radius * radius - miss)
        else:
            enters, leaves = slab(own[2], ray[2], radius)
            if shape == 1:
                flat, half = ray[0] ** 2 + ray[1] ** 2 + 1e-9, own[0] * ray[0] + own[1] * ray[1]
                room = half * half - flat * (own[0] ** 2 + own[1] ** 2 - radius * radius)
                if room < 0:
                    continue
                enters, leaves = (
                    max(enters, (-half - np.sqrt(room)) / flat),
                    min(leaves, (-half + np.sqrt(room)) / flat),
                )
            else:
                start, step = (
                    turned(own, things[index, 4], things[index, 5]),
                    turned(ray, things[index, 4], things[index, 5]),
                )
                (a, b), (c, d) = slab(start[0], step[0], radius), slab(start[1], step[1], radius)
                enters, leaves = max(enters, a, c), min(leaves, b, d)
        if 1e-3 < enters <= leaves and enters < best:
            best, found = enters, index
    return best, found


@njit(fastmath=True)
def normal_of(thing: Array, point: Vector) -> Vector:
    """Edges are shaded as if they were rounded."""
    own, core = (point[0] - thing[1], point[1] - thing[2], point[2] - thing[3]), 0.91 * thing[3]
    if thing[0] == 0:
        return unit(own)
    up = own[2] - min(max(own[2], -core), core)
    if thing[0] == 1:
        out = max(1 - core / (np.hypot(own[0], own[1]) + 1e-9), 0.0)
        return unit((own[0] * out, own[1] * out, up))
    x, y, _ = turned(own, thing[4], thing[5])
    return unit(turned((x - min(max(x, -core), core), y - min(max(y, -core), core), up), thing[4], -thing[5]))


@njit(fastmath=True)
def lit(things: Array, lights: Array, ambient: float, point: Vector, normal: Vector, besides: int) -> Vector:
    """The light on a matte point. For shadows, every thing is a soft ball."""
    openness = 1.0
    for index in range(len(things)):
        if index != besides:
            to = things[index, 1] - point[0], things[index, 2] - point[1], things[index, 3] - point[2]
            squared = dot(to, to)
            cover = things[index, 3] ** 2 * (1 + 0.25 * things[index, 0]) * max(dot(to, normal), 0.0) / squared**1.5
            openness *= 1 - 0.75 * min(cover, 1.0)
    total = (ambient * openness, ambient * openness, ambient * openness)
    for light in lights:
        to = light[0] - point[0], light[1] - point[1], light[2] - point[2]
        ray = unit(to)
        share = max(dot(ray, normal), 0.0) * light[6] * min(70 / dot(to, to), 2.5)
        for index in range(len(things)):
            own = things[index, 1] - point[0], things[index, 2] - point[1], things[index, 3] - point[2]
            middle = dot(own, ray)
            if index != besides and middle > 0:
                clear = np.sqrt(max(dot(own, own) - middle * middle, 0.0)) - things[index, 3] * (
                    1 + 0.15 * things[index, 0]
                )
                share *= min(max(0.5 + clear / (3 * light[7] * middle + 0.05), 0.0), 1.0)
        total = along(total, (light[3], light[4], light[5]), share)
    return total


@njit(fastmath=True)
def traced(things: Array, lights: Array, look: Array, origin: Vector, ray: Vector) -> Vector:
    """`look` is the ambient light, the floor's shade, the sky's, and the roughness and gleam of metal."""
    colour, tint, last = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0), -1
    for _ in range(3):
        distance, index = nearest(things, origin, ray, last)
        if index < 0:
            shade = look[2] + (0.13 - look[2]) * min(max(1 - 1.6 * ray[2], 0.0), 1.0) * min(max(0.6 + ray[1], 0.1), 1.0)
            seen = (shade, shade, shade)
            if ray[2] < -0.02:
                floor = lit(things, lights, look[0], along(origin, ray, -origin[2] / ray[2]), (0.0, 0.0, 1.0), -1)
                seen = along((0.0, 0.0, 0.0), floor, look[1])
            return colour[0] + tint[0] * seen[0], colour[1] + tint[1] * seen[1], colour[2] + tint[2] * seen[2]
        thing, origin, last = things[index], along(origin, ray, distance), index
        normal, tint = normal_of(thing, origin), (tint[0] * thing[7], tint[1] * thing[8], tint[2] * thing[9])
        if not thing[6]:
            seen = lit(things, lights, look[0] * (1.25 - 0.2 * normal[2]), origin, normal, index)
            return colour[0] + tint[0] * seen[0], colour[1] + tint[1] * seen[1], colour[2] + tint[2] * seen[2]
        mirrored = along(ray, normal, -2 * dot(ray, normal))
        for light in lights:
            off = 1 - dot(mirrored, unit((light[0] - origin[0], light[1] - origin[1], light[2] - origin[2])))
            gleam = look[4] * light[6] * (60 * np.exp(-off / light[7] ** 2) + 5 / (1 + off / 0.02) ** 1.5)
            colour = along(colour, (tint[0] + 0.02, tint[1] + 0.02, tint[2] + 0.02), gleam)
        ray = unit(along(mirrored, (np.random.randn(), np.random.randn(), np.random.randn()), look[3]))
    return colour


@njit(fastmath=True)
def rendered(things: Array, lights: Array, look: Array, camera: Array, axes: Array, seed: int) -> Array:
    np.random.seed(seed)
    image, origin = np.zeros((HEIGHT, WIDTH, 3)), (camera[0], camera[1], camera[2])
    right, up, ahead = (
        (axes[0, 0], axes[0, 1], axes[0, 2]),
        (axes[1, 0], axes[1, 1], axes[1, 2]),
        (axes[2, 0], axes[2, 1], axes[2, 2]),
    )
    grown = things.copy()
    grown[:, 3] *= 1.12
    for row in range(HEIGHT):
        for column in range(WIDTH):
            centre = along(
                along(ahead, right, (column + 0.5 - WIDTH / 2) / FOCAL), up, (HEIGHT / 2 - row - 0.5) / FOCAL
            )
            side = 1 if nearest(grown, origin, unit(centre), -1)[1] < 0 else 3
            for sample in range(side * side):
                across, down = (sample % side - side // 2) * 0.4 / FOCAL, (sample // side - side // 2) * 0.4 / FOCAL
                colour = traced(things, lights, look, origin, unit(along(along(centre, right, across), up, down)))
                for channel in range(3):
                    image[row, column, channel] += min(colour[channel], 2.0) / side**2
    return image


def laid_out(rng: np.random.Generator) -> list[dict]:
    """As in CLEVR, no two things touch or stand level with each other."""
    placed, count = [], rng.integers(3, 12)
    for _ in range(300):
        shape, radius = rng.choice(SHAPES), rng.choice([0.35, 0.7])
        x, y = np.array([[0.6563, 0.7545], [-0.7545, 0.6563]]) @ rng.uniform(-3, 3, 2)
        reach = radius * (1.3 if shape == "cube" else 1)
        gaps = ((abs(x - o["3d_coords"][0]), abs(y - o["3d_coords"][1]), o["reach"]) for o in placed)
        if len(placed) < count and all(min(a, b) > 0.4 and np.hypot(a, b) > reach + own + 0.1 for a, b, own in gaps):
            traits = {"color": str(rng.choice(list(COLOURS))), "material": str(rng.choice(["rubber", "metal"]))}
            size = "large" if radius > 0.5 else "small"
            placed.append({"shape": str(shape), "size": size, **traits, "3d_coords": [x, y, radius], "reach": reach})
    return placed


def scene(seed: int) -> tuple[Image.Image, list[dict]]:
    rng = np.random.default_rng(seed)
    camera = np.array([0, -9.9, 5.36]) + rng.uniform(-0.6, 0.6, 3)
    ahead = -camera / np.linalg.norm(camera)
    right = np.cross(ahead, [0, 0, 1]) / np.hypot(*ahead[:2])
    axes, objects = np.array([right, np.cross(right, ahead), ahead]), laid_out(rng)

    def row(own: dict) -> list[float]:
        turn, metal = rng.uniform(0, np.pi), own["material"] == "metal"
        colour = np.array(COLOURS[own["color"]]) / 255 * rng.uniform(0.85, 1.15) + rng.uniform(0, 0.03) * (not metal)
        return [SHAPES.index(own["shape"]), *own["3d_coords"], np.cos(turn), np.sin(turn), metal, *colour]

    things = np.array(list(map(row, objects)))
    for own in objects:
        x, y, depth = axes @ (own["3d_coords"] - camera)
        own["pixel_coords"] = [WIDTH / 2 + FOCAL * x / depth, HEIGHT / 2 - FOCAL * y / depth, depth]
    lights = LIGHTS.copy()
    lights[:, :3] += rng.uniform(-1.3, 1.3, (3, 3))
    lights[:, 6:] *= rng.uniform(0.6, 1.4, (3, 2))
    look = rng.uniform([0.12, 0.5, 0.02, 0.01, 0.5], [0.2, 0.75, 0.12, 0.07, 1.4])
    image = np.clip(rendered(things, lights, look, camera, axes, seed), 0, 1) ** (1 / 2.2)
    return Image.fromarray((255 * image).astype(np.uint8)), objects


def main(out: Path, count: int) -> None:
    (out / "images").mkdir(parents=True, exist_ok=True)
    with (out / "scenes.jsonl").open("w") as file:
        for seed in range(count):
            image, objects = scene(seed)
            image.save(out / "images" / (name := f"{seed:06}.jpg"), quality=(75, 82, 95)[seed % 3])
            directions = {"right": [1, 0, 0], "behind": [0, 1, 0]}
            print(json.dumps({"image_filename": name, "objects": objects, "directions": directions}), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
