"""One image file, hashed and decoded only as far as it is needed."""

import hashlib
from functools import cached_property

from PIL import Image

from semlens.core import Scene
from semlens.formats.images import decode, header, orientation

MISFIT = "the width and height in the annotations are not the picture's, or EXIF turns it"
_SAME_SHAPE = 0.02


class Photo:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.digest = hashlib.sha256(data).hexdigest()

    @cached_property
    def picture(self) -> Image.Image:
        """Upright RGB. It is shared, so edit a copy. Raises `ImageError`."""
        return decode(self.data)

    @cached_property
    def header(self) -> Image.Image:
        return header(self.data)

    @cached_property
    def orientation(self) -> int:
        return orientation(self.header)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of `picture`, without decoding it."""
        width, height = self.header.size
        return (height, width) if self.orientation > 4 else (width, height)

    def fits(self, scene: Scene) -> bool:
        """Whether the scene's coordinates are those of `picture`, perhaps at another scale.

        Labelling tools differ on whether they turn a photo upright first, and only its shape can show which did.
        """
        if scene.upright:
            return True
        width, height = self.size
        if not scene.width or not scene.height or abs(scene.width * height / (scene.height * width) - 1) > _SAME_SHAPE:
            return False
        return self.orientation == 1 or (self.orientation > 4 and abs(width / height - 1) > 2 * _SAME_SHAPE)
