"""From pixels to a world: CLEVR's pictures by a network of our own, and photos by a detector."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL.Image import Image

from semlens.core import Entity, Scene
from semlens.reasoning.whatif.world import World, block_world, world_of

if TYPE_CHECKING:
    from semlens.reasoning.describing.spotting import Spotter
    from semlens.reasoning.whatif.network import BlockFinder

_LIKELY = 0.5


def is_clevr(picture: Image) -> bool:
    """Whether it is no taller than wide, and mostly the even, middle grey of CLEVR's floor, out to the corners."""
    pixels = np.asarray(picture.resize((60, 40)), dtype=np.float32)
    level = pixels.mean(axis=2)
    floor = (np.ptp(pixels, axis=2) < 22) & (level > 70) & (level < 175) & (np.hypot(*np.gradient(level)) < 4)
    framed = 0.95 < picture.width / picture.height < 1.6
    return bool(framed and floor.mean() > 0.4 and floor[:2].mean() > 0.85 and floor[-2:].mean() > 0.6)


class Seer:
    """Each model is loaded when a picture first needs it."""

    def __init__(self, detector: str | None, device: str) -> None:
        self._detector, self._device = detector, device

    def __call__(self, picture: Image) -> World:
        if self._detector is None and is_clevr(picture):
            return block_world(self._finder(picture))
        spots = self._spotter(picture)
        found = [(name, *own) for name in spots.best() for own in spots.instances(name)]
        entities = tuple(Entity(name, chance, xyxy=box) for name, chance, box in found if chance > _LIKELY)
        return world_of(Scene(entities, (), *picture.size, searched=spots.searched))

    @cached_property
    def _finder(self) -> BlockFinder:
        from semlens.reasoning.whatif.network import BlockFinder

        return BlockFinder()

    @cached_property
    def _spotter(self) -> Spotter:
        from semlens.reasoning.describing.spotting import Spotter

        return Spotter(self._detector, self._device)
