"""Removing instances of a thing, where nothing else is harmed and the hole can be filled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from semlens.core import Entity
from semlens.knowledge.presence import MIN_CONFIDENCE
from semlens.language import Noun, noun
from semlens.models.inpainter import Inpainter
from semlens.probes.editing.canvas import Canvas
from semlens.probes.editing.census import Census
from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.filling import fill
from semlens.probes.editing.shapes import Mask, Pixels, area, closed, distance, grown, hull, resized, window
from semlens.probes.editing.testimony import category
from semlens.probes.editing.things import things

# The largest hole as a share of the picture, for the classical inpainter and for a learned one.
_LARGEST, _LARGEST_LEARNED = 0.25, 0.35
# Of the ground around an instance, other things may take up this much. Of each of them, the hole may reach this much.
_HEMMED_IN, _GRAZED = 0.25, 0.2


@dataclass(frozen=True)
class Removal:
    """`shunned` must neither change nor be copied into the hole."""

    name: Noun
    gone: tuple[Entity, ...]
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
    if census.testimony.mirrors():
        raise Doubt("a reflection or shadow may remain")
    limit = _LARGEST_LEARNED if inpainter else _LARGEST
    if sum(map(census.size, gone)) > 2 * limit:
        raise Doubt("too large to inpaint")
    body = np.any([canvas.mask(entity) for entity in gone], axis=0)
    hole = np.any([_hole(canvas, entity) for entity in gone], axis=0)
    if hole.mean() > limit:
        raise Doubt("too large to inpaint")
    kept, shunned = np.zeros_like(hole), np.zeros_like(hole)
    for other in census.scene.entities:
        if any(other is entity for entity in gone) or other.confidence < MIN_CONFIDENCE:
            continue
        extent, kind = canvas.extent(other), noun(other.name)
        touched = area(extent & hole)
        if kind in things("surfaces") and area(extent) > 2 * area(body) and touched:
            continue
        # What a person holds or rides would be left in the air.
        held = touched and kind != name and category(name).lemma == "person" and kind not in things("surfaces")
        if held or touched > _GRAZED * area(extent):
            raise Doubt("the edit would damage another object")
        kept |= extent
        shunned |= grown(extent, 3) if kind == name else extent
    if area(kept & hole & ~body) > _HEMMED_IN * area(hole & ~body) or area(kept & body) > 0.05 * area(body):
        raise Doubt("the edit would damage another object")
    hole &= body | ~kept
    near = window(hole, 0.5 * math.sqrt(area(hole)))
    if (hole | shunned)[near].mean() > 0.6:
        raise Doubt("too little background to inpaint from")
    return Removal(name, tuple(gone), hole, shunned, canvas, inpainter)


def _hole(canvas: Canvas, entity: Entity) -> Mask:
    """Wider than the mask, which misses fur and edges, and without its outline. It takes in the shadow underfoot."""
    mask = canvas.mask(entity)
    if entity.mask is None:
        mask = hull(mask)  # GrabCut loses legs and tails.
    size = math.sqrt(area(mask))
    hole, drop = grown(closed(mask, 0.2 * size), 2.5 + 0.06 * size), max(round(0.05 * size), 1)
    hole[drop:] |= hole[:-drop].copy()
    return hole
