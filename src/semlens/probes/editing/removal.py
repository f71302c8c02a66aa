"""Removing instances of a thing, where nothing else is harmed and the hole can be filled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from semlens.core import Entity
from semlens.knowledge.naming import is_person
from semlens.language import Noun, noun
from semlens.models.inpainter import Inpainter
from semlens.probes.editing.canvas import Canvas
from semlens.probes.editing.census import Census
from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.filling import fill
from semlens.probes.editing.shapes import Mask, Pixels, area, closed, distance, grown, hull, resized, scaled, window
from semlens.probes.editing.things import things

# The largest hole as a share of the picture. On a plain background, or for a learned inpainter, it is the second.
_LARGEST, _LARGEST_EASY = 0.25, 0.4
# Without a clear outline, a box up to this size goes whole.
_LARGEST_BOX = 0.08
# Of the ground around an instance, other things may take up this much. Of each of them, the hole may reach this much.
_HEMMED_IN, _GRAZED = 0.25, 0.2
# A plain background strays this many levels of 255 from the mean of its row.
_PLAIN = 12


@dataclass(frozen=True)
class Removal:
    """`carried` went with the instances that are `gone`. What is `shunned` is not copied into the hole."""

    name: Noun
    gone: tuple[Entity, ...]
    carried: tuple[Noun, ...]
    hole: Mask
    shunned: Mask
    canvas: Canvas
    inpainter: Inpainter | None

    def render(self) -> Image.Image:
        near = window(self.hole, max(0.7 * math.sqrt(area(self.hole)), 16))
        return self.canvas.edited(near, partial(self._filled, self.hole[near], self.shunned[near]))

    def _filled(self, hole: Mask, shunned: Mask, pixels: Pixels) -> tuple[Pixels, Pixels]:
        feather = max(1.5 * len(pixels) / len(hole), 1)
        hole, shunned = (resized(mask, pixels.shape) > 0.3 for mask in (hole, shunned))
        opacity = (1 - distance(hole) / feather).clip(0) * (hole | ~shunned)
        wide = opacity > 0
        return self.inpainter(pixels, wide) if self.inpainter else fill(pixels, wide, shunned), opacity


def removal(census: Census, name: Noun, gone: Sequence[Entity], inpainter: Inpainter | None) -> Removal:
    """Raises `Doubt`."""
    canvas = census.canvas
    if name in things("surfaces") or name in things("rooted"):
        raise Doubt("a kind of thing that cannot be removed whole")
    if sum(map(census.size, gone)) > 1.5 * _LARGEST_EASY:
        raise Doubt("too large to inpaint")
    bodies = [_body(canvas, entity) for entity in gone]
    body, hole = np.any(bodies, axis=0), np.any([*map(_hole, bodies)], axis=0)
    others = _obstacles(census, gone, body, hole)
    carried = [(kind, extent) for kind, extent in others if _goes_with(name, body, hole, kind, extent)]
    for _, extent in carried:
        body, hole = body | extent, hole | _hole(extent)
    kept, shunned = np.zeros_like(hole), np.zeros_like(hole)
    for kind, extent in others:
        if not any(extent is taken for _, taken in carried):
            # What a person holds or rides would be left in the air.
            held = is_person(name) and not is_person(kind) and kind not in things("surfaces")
            if area(extent & hole) > (_GRAZED / 10 if held else _GRAZED) * area(extent):
                raise Doubt("the edit would damage another object")
            kept |= extent
            shunned |= grown(extent, 3) if kind == name else extent
    if area(kept & hole & ~body) > _HEMMED_IN * area(hole & ~body) or area(kept & body) > 0.05 * area(body):
        raise Doubt("the edit would damage another object")
    hole &= body | ~kept
    if hole.mean() > _LARGEST_EASY or (hole.mean() > _LARGEST and not inpainter and not _is_plain(canvas, hole)):
        raise Doubt("too large to inpaint")
    if (hole | shunned)[window(hole, 0.5 * math.sqrt(area(hole)))].mean() > 0.6:
        raise Doubt("too little background to inpaint from")
    return Removal(name, tuple(gone), tuple(kind for kind, _ in carried), hole, shunned, canvas, inpainter)


def _obstacles(census: Census, gone: Sequence[Entity], body: Mask, hole: Mask) -> list[tuple[Noun, Mask]]:
    """The other things and where they are, less those that are only the background."""
    others = [other for other in census.likely if not any(other is entity for entity in gone)]
    return [
        (kind, extent)
        for kind, extent in ((noun(other.name), census.canvas.extent(other)) for other in others)
        if not (kind in things("surfaces") and area(extent) > 2 * area(body) and (extent & hole).any())
    ]


def _goes_with(name: Noun, body: Mask, hole: Mask, kind: Noun, extent: Mask) -> bool:
    """As a racket goes with its player, and a magnet with its door."""
    if kind == name or is_person(kind) or kind in things("surfaces") or not 0 < area(extent) < 0.5 * area(body):
        return False
    return area(extent & hole) > (_GRAZED / 10 if is_person(name) else 0.7) * area(extent)


def _body(canvas: Canvas, entity: Entity) -> Mask:
    if entity.mask is not None:
        return canvas.mask(entity)
    try:
        return hull(canvas.mask(entity))  # GrabCut loses legs and tails.
    except Doubt:
        if not 0 < (box := canvas.box(entity)).mean() < _LARGEST_BOX:
            raise
        return box


def _hole(mask: Mask) -> Mask:
    """Wider than the mask, which misses fur and edges, and without its outline. It takes in the shadow underfoot."""
    size = math.sqrt(area(mask))
    hole, drop = grown(closed(mask, 0.2 * size), 2.5 + 0.06 * size), max(round(0.05 * size), 1)
    hole[drop:] |= hole[:-drop].copy()
    return hole


def _is_plain(canvas: Canvas, hole: Mask) -> bool:
    """As grass, snow, sky and sea are."""
    shape = scaled(hole.shape, 1 / 8)
    pixels, ground = resized(canvas.pixels, shape), (resized(hole, shape) == 0)[..., None]
    means = (pixels * ground).sum(axis=1, keepdims=True) / ground.sum(axis=1, keepdims=True).clip(1)
    return bool((np.abs(pixels - means) * ground).sum() < 3 * _PLAIN * ground.sum())
