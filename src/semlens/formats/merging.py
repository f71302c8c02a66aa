"""Several pictures as one, since a model here looks at one. VLQA's own baselines do the same."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from semlens.core import InputError

MOST_PICTURES = 16
_EDGE = 768


def merged(pictures: Sequence[Image.Image]) -> Image.Image:
    """In rows, from the left, under the labels [0], [1] and so on."""
    if not 0 < len(pictures) <= MOST_PICTURES:
        raise InputError(f"A question takes 1 to {MOST_PICTURES} images, not {len(pictures)}.")
    if len(pictures) == 1:
        return pictures[0]
    columns = math.ceil(math.sqrt(len(pictures)))
    wide, tall = (min(max(sizes), _EDGE) for sizes in zip(*(own.size for own in pictures), strict=True))
    band = max(wide // 12, 12)
    sheet = Image.new(
        "RGB", (columns * (wide + band) - band, math.ceil(len(pictures) / columns) * (tall + band)), "white"
    )
    for index, picture in enumerate(pictures):
        left, top = index % columns * (wide + band), index // columns * (tall + band)
        sheet.paste(ImageOps.pad(picture, (wide, tall), color="white", centering=(0.5, 0)), (left, top + band))
        font = ImageFont.load_default(0.8 * band)
        ImageDraw.Draw(sheet).text((left + wide / 2, top + band / 2), f"[{index}]", "black", font, "mm")
    return sheet
