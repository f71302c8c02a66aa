"""The small pictures in a report."""

import base64
import io

from PIL.Image import Image

from semlens.models.options import shrunk

EDGE = 400


def thumbnail(picture: Image) -> str:
    """A small JPEG in base64, without the original's metadata."""
    small, buffer = shrunk(picture, EDGE), io.BytesIO()
    small.info.clear()
    small.save(buffer, "JPEG", quality=75)
    return base64.b64encode(buffer.getvalue()).decode()
