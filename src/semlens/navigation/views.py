"""A view as a `Scene`, and folders of views for `audit` and `augment`."""

import io
import json
import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from semlens.core import Entity, InputError, Relation, Scene
from semlens.formats.masks import Outline
from semlens.navigation.camera import Camera, check_size
from semlens.navigation.compiling import Array
from semlens.navigation.playing import check_seed
from semlens.navigation.rendering import WALL
from semlens.navigation.worlds.indoor import IndoorWorld, Thing
from semlens.navigation.worlds.kinds import SHAPES
from semlens.navigation.worlds.loading import File, Worlds, load_worlds
from semlens.runtime import progress_bar
from semlens.runtime.destination import check_usable, filling
from semlens.runtime.files import write_file

MAX_VIEWS = 100_000
# A view is the one with the most things, of this many at random.
_TRIED = 4


def view_scene(world: IndoorWorld, start: Sequence[float], size: int = 512) -> tuple[Scene, dict[str, Array]]:
    """What shows from an x, z and yaw, with the arrays `rgb`, `depth`, `semantic` and `instance`.

    Each thing with a pixel in the view is an entity, whose depth is the median of its pixels' in metres.
    """
    if not isinstance(world, IndoorWorld) or len(start) != 3:
        raise InputError("A view needs an indoor world, and a start of x, z and yaw.")
    view = Camera([world]).view(0, start, size)
    shown, entities = (np.setdiff1d(view["instance"], 0) - 1).tolist(), []
    for index in shown:
        mask = view["instance"] == index + 1
        rows, columns = np.flatnonzero(mask.any(1)).tolist(), np.flatnonzero(mask.any(0)).tolist()
        box, depth = (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1), float(np.median(view["depth"][mask]))
        entities.append(Entity(world.things[index].kind, xyxy=box, area=int(mask.sum()), mask=mask, depth=depth))
    relations = [
        Relation(place, _resting(world.things[index], world.things[holder]), shown.index(holder))
        for place, index in enumerate(shown)
        if (holder := world.things[index].on) is not None and holder in shown
    ]
    return Scene(tuple(entities), tuple(relations), size, size, frozenset(world.names[WALL + 1 :]), True), view


def _resting(thing: Thing, holder: Thing) -> str:
    return "in" if thing.box.bottom < holder.box.top - 0.05 and SHAPES.get(holder.kind, "bin") == "bin" else "on"


def nav_views(
    worlds: Worlds,
    out: File,
    *,
    count: int = 100,
    size: int = 512,
    seed: int = 0,
    assets: File | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Write random views to a new folder: `images/`, COCO's `instances.json`, and `depth/` in millimetres."""
    check_size(size)
    check_seed(seed)
    if not 1 <= count <= MAX_VIEWS:
        raise InputError(f"--count is {count}. Give from 1 to {MAX_VIEWS:,}.")
    check_usable(Path(out))
    usable = (world for world in load_worlds(worlds, assets) if isinstance(world, IndoorWorld) and world.free.any())
    if not (loaded := list(islice(usable, count))):
        raise InputError("Views need indoor worlds with room to stand, and these are none.")
    rng, camera = np.random.default_rng(seed), Camera(loaded)
    numbers = {name: number for number, name in enumerate(camera.names)}
    images, annotations = list[dict[str, Any]](), list[dict[str, Any]]()
    with filling(Path(out), "instances.json") as folder, progress_bar("Drawing views", count, progress) as advance:
        for number in range(count):
            world, name = loaded[index := number % len(loaded)], f"{number:06}.png"
            cells = rng.choice(np.argwhere(world.free), _TRIED)
            starts = [(*world.start((0, row, column))[:2], round(rng.uniform(0, 360))) for row, column in cells]
            start = max(starts, key=lambda own: len(np.unique(camera.view(index, own, 32)["instance"])))
            scene, view = view_scene(world, start, size)
            write_file(folder / "images" / name, _png(view["rgb"]))
            write_file(folder / "depth" / name, _png(np.minimum(view["depth"] * 1000 + 0.5, 65535).astype(np.uint16)))
            images.append(dict(id=number, file_name=name, width=size, height=size, world=world.name, start=start))  # noqa: C408
            for entity in scene.entities:
                ids = {"id": len(annotations), "image_id": number, "category_id": numbers[entity.name]}
                annotations.append(ids | _labels(entity))
            advance()
        categories = [{"id": number, "name": name} for name, number in numbers.items() if number > WALL]
        write_file(folder / "depth" / "depth.json", b'{"values": "distance"}\n')
        coco = {"images": images, "annotations": annotations, "categories": categories}
        write_file(folder / "instances.json", json.dumps(coco).encode())
    return {"out": os.fspath(out), "images": count, "things": len(annotations)}


def _labels(entity: Entity) -> dict[str, Any]:
    left, top, right, bottom = entity.xyxy or (0, 0, 0, 0)
    runs = json.loads(bytes(Outline.of(entity.mask).json))
    return {"bbox": [left, top, right - left, bottom - top], "area": entity.area, "iscrowd": 0, "segmentation": runs}


def _png(pixels: Array) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()
