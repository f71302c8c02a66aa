"""Scenes of boxes, and running one probe kind on them."""

import io
from collections import Counter
from pathlib import Path

from PIL import Image

from semlens.core import Entity, Scene
from semlens.formats import Photo, Sample
from semlens.probes import ProbeMaker, Tools

WIDTH, HEIGHT = 200, 100


def thing(name, x, y=40, size=22, **fields):
    words = dict.fromkeys(fields.pop("attributes", "").split(), 1.0)
    return Entity(name, attributes=words, xyxy=(x, y, x + size, y + size), **fields)


def scene(*entities, complete=True):
    searched = frozenset(entity.name for entity in entities) if complete else None
    return Scene(entities, width=WIDTH, height=HEIGHT, searched=searched)


def photo(shade=0, picture=None):
    (picture or Image.new("RGB", (WIDTH, HEIGHT), shade)).save(buffer := io.BytesIO(), "PNG")
    return Photo(buffer.getvalue())


def maker(scenes, seed=0, depth=None, **fields):
    samples = [Sample(f"{index}.png", Path(f"{index}.png"), one, **fields) for index, one in enumerate(scenes)]
    return ProbeMaker(samples, seed, "clear", None, Tools(depth=depth and str(depth), device="cpu"))


def made(kind, one, budget=48, view=None, shown=None, declined=None, **options):
    counts = Counter() if declined is None else declined
    return maker([one], **options).make(0, shown or photo(), view, [kind], budget, counts)


def queries(*args, **options):
    return [query for probe in made(*args, **options) for query in probe.queries]
