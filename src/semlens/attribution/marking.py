"""Putting a key's mark on a picture."""

import cv2
import numpy as np
from PIL import Image

from semlens.attribution.aligning import guide_waves
from semlens.attribution.detecting import FALSE_RATE, p_value
from semlens.attribution.pattern import ALONG, DOWN, GRID, WAVES, WHOLE, Array, chips, detail, evidence, scores, signs
from semlens.attribution.registry import MAX_KEYS, File, read_keys
from semlens.core import ImageError
from semlens.formats.images import as_picture, orientation

PSNR = 40.5
SMALLEST_SIDE = 96
_GUIDE_SHARE = 0.33
_COARSEST = 44
# The ways to mark, in turn. Along a side of fewer pixels than the first number, the waves are coarser, to outlast
# halving. The second is the power by which the mark is stronger where the picture is busy. A picture that cannot
# carry the first gets finer waves in its flat parts, which are more fragile and show more.
_WAYS = ((320, 0.08), (120, -0.5))
# A mark that scores less would be lost to a crop.
_SAFE_SCORE = 9.5
# How much of a change in brightness goes to each band.
_BANDS = {
    **{"L": (1,), "LA": (1, 0), "RGB": (1, 1, 1), "RGBA": (1, 1, 1, 0), "CMYK": (-1, -1, -1, 0)},
    **{"I;16": (1,), "I;16B": (1,)},
}


class Marker:
    """Marks PIL images for one owner, as in `Marker("keys.sqlite", "studio")(image)`."""

    def __init__(self, registry: File, name: str) -> None:
        keys = read_keys(registry).only(name)
        self.owner, self.registry = keys.names[0], keys.path
        self._key, self._guide = signs(keys.secrets), guide_waves(keys.guide)
        self._chips = chips(keys.secrets)

    def __call__(self, image: Image.Image, psnr: float = PSNR) -> Image.Image:
        """A copy with the same size, alpha and `info`. A palette becomes full colour. Raises `ImageError` if the mark
        could not be detected in it."""
        if min(image.size) < SMALLEST_SIDE:
            size = f"{image.width} x {image.height}"
            raise ImageError(f"it has {size} pixels, too small for a mark, which needs {SMALLEST_SIDE} each way")
        turn, image = orientation(image), _widened(image)
        grey, tried = _grey(image), []
        for way in _WAYS:
            marked = _changed(image, self._change(grey, turn, *way), psnr)
            [score] = scores(_upright(evidence(_grey(marked)), turn), WHOLE, WHOLE, self._chips)
            if score >= _SAFE_SCORE:
                return marked
            tried.append((score, marked))
        score, marked = max(tried, key=lambda own: own[0])
        if p_value(score, MAX_KEYS) <= FALSE_RATE:
            return marked
        raise ImageError("a faint mark would be lost in it: too little of it is both opaque and smooth")

    def _change(self, grey: Array, turn: int, full_side: int, power: float) -> Array:
        height, width = _upright(grey, turn).shape
        fineness = np.hypot(DOWN / min(height / full_side, 1), ALONG / min(width / full_side, 1))
        used, waves = (fineness >= _COARSEST) & (fineness < WAVES), np.zeros((2 * GRID, 2 * GRID), np.float32)
        for own, share in ((self._key * used, 1 - _GUIDE_SHARE), (self._guide * used, _GUIDE_SHARE)):
            waves[:WAVES, :WAVES] += own * np.sqrt(share / np.count_nonzero(own))
        masking = cv2.resize((np.minimum(detail(grey)[1], 200) + 10) ** power, waves.shape)
        stored = _upright(cv2.idct(waves), {6: 8, 8: 6}.get(turn, turn))
        return np.asarray(cv2.resize(stored * masking, grey.shape[::-1]))


def _changed(image: Image.Image, change: Array, psnr: float) -> Image.Image:
    deep = image.mode.startswith("I")
    pixels: Array = np.asarray(image, np.uint16 if deep else np.uint8)
    # A deep image that may hold 12 bits is shown with its range stretched.
    peak = 255 if not deep else 65535 if pixels.max() > 4095 else max(int(pixels.max()), 255)
    change *= peak / 10 ** (psnr / 20) * np.sqrt(change.size) / cv2.norm(change)
    steps = np.rint(change, out=change).astype(np.int16)
    bands = cv2.merge([steps if share == 1 else share * steps for share in _BANDS[image.mode]])
    added = cv2.add(pixels, bands, dtype=cv2.CV_16U if deep else cv2.CV_8U)
    marked = Image.frombytes("I;16" if deep else image.mode, image.size, added.data)
    marked.info = image.info.copy()
    return marked


def _widened(image: Image.Image) -> Image.Image:
    """In a mode whose pixels can each change a little."""
    if image.mode in ("1", "L", "P", "PA", "RGB"):
        mode = ("L" if image.mode in ("1", "L") else "RGB") + "A" * image.has_transparency_data
        return image if mode == image.mode else image.convert(mode)
    if image.mode == "I" and not np.any(np.asarray(image) >> 16):
        return image.convert("I;16")
    if image.mode not in _BANDS or (image.mode[0] == "I" and image.has_transparency_data):
        raise ImageError(
            f"its pixels are of the mode {image.mode}. Give grey, RGB or CMYK of 8 bits, or opaque grey of 16"
        )
    return image


def _grey(image: Image.Image) -> Array:
    return np.asarray(as_picture(image).convert("L"))


def _upright(stored: Array, turn: int) -> Array:
    """By EXIF's orientation."""
    values = stored.T if turn > 4 else stored
    return values[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
