"""Recolouring the one thing of its kind, where it has one main colour."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from semlens.core import Entity
from semlens.knowledge import everyday
from semlens.knowledge.naming import is_person
from semlens.language import Noun, noun
from semlens.probes.editing.canvas import Canvas
from semlens.probes.editing.census import Census
from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.paint import COLOURS, Paint, darkness
from semlens.probes.editing.shapes import Mask, Pixels, area, grown, resized, window
from semlens.probes.editing.things import things

_COLOUR_WORDS = {*COLOURS, "white", "black", "gray", "grey", "silver", "brown", "tan", "beige", "pink", "gold", "teal",
                 "maroon", "colorful", "colourful", "multicolored", "rainbow", "striped", "steel"}  # fmt: skip
_SMALLEST = 0.015
# Where others may have no label, "the bus" is the one that dominates the picture.
_DOMINANT, _PROMINENT = 0.08, 0.04
# Another of its kind is no rival if it is this much smaller.
_RIVAL = 0.15
# The paint's share of the object, of one with windows and tyres, and of the part of it that is not dark.
_OF_ALL, _OF_TRIMMED, _OF_LIT = 0.7, 0.4, 0.72
# Below this brightness, a hue may be only what a black thing reflects.
_DIM = 0.42


@dataclass(frozen=True)
class Recolouring:
    """`before` is None unless the colour that it had is sure. It surely was not `after`."""

    name: Noun
    entity: Entity
    before: str | None
    after: str
    paint: Paint
    mask: Mask
    canvas: Canvas

    def render(self) -> Image.Image:
        near = window(self.mask, 3)

        def change(pixels: Pixels) -> tuple[Pixels, Pixels]:
            inside = resized(cv2.blur(self.mask[near].astype(np.float32), (3, 3)), pixels.shape)
            opacity = cv2.blur(self.paint.covers(pixels, throughout=self.name not in things("trimmed")), (3, 3))
            opacity = np.minimum(opacity * 1.4, 1) * ((inside - 0.3) * 2.5).clip(0, 1)
            return self.paint.changed(pixels, self.after), opacity

        return self.canvas.edited(near, change)


def recolouring(census: Census, name: Noun, rng: random.Random) -> Recolouring:
    """Raises `Doubt`."""
    canvas, entity = census.canvas, _referent(census, name)
    mask, covering = canvas.mask(entity), np.zeros(canvas.shape, bool)
    whole = area(mask)
    for other in census.likely:
        # Masks may run on behind what is in front, and a box does not say which of its pixels are a person's.
        if other is not entity and (other.mask is not None or is_person(noun(other.name))):
            extent = canvas.extent(other)
            behind = other.mask is not None and entity.mask is not None and area(extent & mask) > 0.8 * whole
            if area(extent) < whole or not (behind or noun(other.name) in things("surfaces")):
                covering |= extent
    if area(mask := mask & ~covering) < 0.8 * whole:
        raise Doubt("the edit would damage another object")
    pixels = canvas.pixels[mask]
    if (paint := Paint.of(pixels)) is None or paint.brightness < _DIM:
        raise Doubt("too dark to recolour")
    if np.quantile(np.ptp(canvas.pixels[::4, ::4], axis=2), 0.99) < 12:
        raise Doubt("a black-and-white photo")
    if not paint.vivid and name in things("see_through"):
        raise Doubt("no one main colour")
    painted = paint.covers(pixels)
    lead = painted.sum() / np.maximum(painted, 1 - darkness(pixels)).sum()
    if painted.mean() < (_OF_TRIMMED if name in things("trimmed") else _OF_ALL) or lead < _OF_LIT:
        raise Doubt("no one main colour")
    said = (census.testimony.describing(name) | set(entity.attributes)) & _COLOUR_WORDS
    if not (options := [colour for colour in paint.alternatives(pixels) if colour not in said]):
        raise Doubt("no one main colour")
    before = paint.name()
    if said == {"white"} and paint.saturation < 0.2 and paint.brightness > 0.6:
        before = "white"
    if not said <= {before} or lead < 0.8 or (before == "white" and np.median(pixels.min(axis=1)) < 150):
        before = None
    wider = grown(mask, 1.5 + 0.03 * math.sqrt(whole)) & ~covering
    around = canvas.pixels[grown(wider, 2) & ~mask]
    stands_out = len(around) and paint.covers(around).mean() < 0.35
    if entity.mask is None:
        missed = paint.covers(canvas.pixels)[canvas.box(entity) & ~wider & ~covering].sum()
        if not stands_out or missed > 0.1 * painted.sum():
            raise Doubt("no clear outline within the box")
    if paint.vivid and stands_out:
        mask = wider  # Its hue tells the paint from the background better than the mask's edge does.
    return Recolouring(name, entity, before, rng.choice(options), paint, mask, canvas)


def _referent(census: Census, name: Noun) -> Entity:
    """What "the bus" means."""
    found = [entity for entity in census.likely if noun(entity.name) == name]
    entity, *others = sorted(found, key=census.size, reverse=True)
    searched = census.evidence.was_searched(name)
    least = _DOMINANT if not searched else _PROMINENT if name in everyday().overlooked else _SMALLEST
    if census.size(entity) < least:
        raise Doubt("too small to be the one that is meant")
    sizes = [*map(census.size, others), *(census.size(other) / 3 for other in census.lookalikes(name))]
    if entity.crowd or max(sizes, default=0) > _RIVAL * census.size(entity) or census.testimony.disputes(name, 1):
        raise Doubt("several could be the one that is meant")
    return entity
