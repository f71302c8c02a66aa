"""A photo at a small working size, where edits are planned, and the way back to its own size."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from PIL import Image

from semlens.core import Entity, Scene
from semlens.formats import Photo
from semlens.formats.masks import Outline
from semlens.probes.editing.cutting import cut_out
from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.shapes import Mask, Pixels, Window, area, resized, scaled, window

_WORKING_EDGE = 320
# A part of a larger photo is edited at this many pixels, and enlarged.
_MOST_EDITED = 800_000
# The least that a mask and its box share of the two boxes together.
_BOXES_AGREE = 0.5


class Canvas:
    """Masks are of the working `shape`. The scene must fit the photo."""

    def __init__(self, photo: Photo, scene: Scene) -> None:
        self.scene, self._photo = scene, photo
        size = photo.size[::-1]
        self.shape = scaled(size, _WORKING_EDGE / max(size))
        self._scale = np.array(
            [self.shape[1] / (scene.width or size[1]), self.shape[0] / (scene.height or size[0])] * 2
        )
        self._masks: dict[int, Mask | str] = {}

    @cached_property
    def pixels(self) -> Pixels:
        return np.asarray(self._photo.picture.resize(self.shape[::-1], Image.Resampling.BOX))

    def box(self, entity: Entity) -> Mask:
        box = np.zeros(self.shape, bool)
        if entity.xyxy:
            left, top, right, bottom = (
                np.nan_to_num(entity.xyxy * self._scale).clip(0, _WORKING_EDGE).round().astype(int)
            )
            box[top:bottom, left:right] = True
        return box

    def mask(self, entity: Entity) -> Mask:
        """Its own, or else one cut from its box. Raises `Doubt`."""
        if id(entity) not in self._masks:
            try:
                self._masks[id(entity)] = self._read(entity)
            except Doubt as doubt:
                self._masks[id(entity)] = str(doubt)
        if isinstance(mask := self._masks[id(entity)], str):
            raise Doubt(mask)
        return mask

    def extent(self, entity: Entity) -> Mask:
        """Where the entity may be: its own mask if it has a sound one, or else its box."""
        try:
            return self.box(entity) if entity.mask is None else self.mask(entity)
        except Doubt:
            return self.box(entity)

    def _read(self, entity: Entity) -> Mask:
        box = self.box(entity)
        if entity.mask is None:
            return cut_out(self.pixels, box)
        try:
            if isinstance(entity.mask, Outline):
                mask = entity.mask.at(*self.shape)
            elif (given := np.asarray(entity.mask, bool)).ndim == 2 and given.size:
                mask = resized(given, self.shape) > 0.5
            else:
                raise ValueError("a mask has rows and columns")
        except ValueError as error:
            raise Doubt("malformed mask") from error
        if not mask.any():
            raise Doubt("an empty mask")
        spanned = np.zeros_like(mask)
        spanned[window(mask, 0)] = True
        if entity.xyxy and area(spanned & box) <= _BOXES_AGREE * area(spanned | box):
            raise Doubt("the mask and the box disagree")
        return mask

    def edited(self, near: Window, change: Callable[[Pixels], tuple[Pixels, Pixels]]) -> Image.Image:
        """A copy of the photo. `change` is given the window's pixels, and returns new ones and their opacity."""
        picture = self._photo.picture.copy()
        top, bottom = (round(at * picture.height / self.shape[0]) for at in (near[0].start, near[0].stop))
        left, right = (round(at * picture.width / self.shape[1]) for at in (near[1].start, near[1].stop))
        part = np.asarray(picture.crop((left, top, right, bottom)))
        pixels, opacity = change(resized(part, scaled(part.shape, (3 * _MOST_EDITED / part.size) ** 0.5)))
        layers = (pixels, np.rint(opacity * 255).astype(np.uint8))
        patch, mask = (Image.fromarray(resized(layer, part.shape)) for layer in layers)
        picture.paste(patch, (left, top), mask)
        return picture
