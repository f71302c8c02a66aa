"""Image files to upright RGB pictures, as a viewer would show them."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from semlens.core import ImageError

Picture = str | os.PathLike[str] | Image.Image

MAX_PIXELS = 120_000_000
_TOO_LARGE = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
MAX_BYTES = 512 * 2**20
# HEIC and the like are listed so that they are reported as skipped, not passed over in silence.
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .avif .gif .bmp .tif .tiff .jp2 .ppm .pgm .pbm .heic .heif .jxl .dng".split()  # noqa: SIM905
)
# Left to itself, Pillow would also hand a file that looks like PostScript to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "JPEG2000", "PPM")


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise ImageError("it is a folder" if path.is_dir() else "the file is missing")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise ImageError(f"the file has {size:,} bytes, over the limit of {MAX_BYTES:,}")
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"the file cannot be read: {error.strerror}") from error


def decode(data: bytes, at_least: int | None = None) -> Image.Image:
    """Decode the first frame. With `at_least`, a JPEG may come back shrunk, with no edge below that."""
    image = header(data)
    with _explained():
        if at_least:
            image.draft(None, (at_least, at_least))
        ImageOps.exif_transpose(image, in_place=True)
        return _rgb(image)


def as_stored(data: bytes) -> Image.Image:
    """Decode a still image, with its own mode, orientation and `info`."""
    image = header(data)
    with _explained():
        image.load()
        moves = image.format != "MPO" and getattr(image, "is_animated", False)
    if moves:
        raise ImageError("it has several frames")
    return image


def header(data: bytes) -> Image.Image:
    """The image as it is stored, with its pixels not yet read."""
    with _explained(), warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise ImageError(f"it has {image.width} x {image.height} pixels, {_TOO_LARGE}")
    return image


def orientation(image: Image.Image) -> int:
    """EXIF's, where 1 is upright as stored and 5 to 8 exchange width and height."""
    with _explained():
        value = image.getexif().get(ExifTags.Base.Orientation)
    return int(value) if value and value in range(1, 9) else 1


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise ImageError(f"it is {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise ImageError("it is damaged, or not JPEG, PNG, WebP, AVIF, GIF, BMP, TIFF, JP2 or PPM") from error
    except Exception as error:  # Each of Pillow's decoders has its own ways to fail on damaged data.
        raise ImageError(f"it is damaged: {error}") from error


def as_picture(image: Picture) -> Image.Image:
    """An RGB picture from the file or PIL image that a caller gave."""
    if isinstance(image, Image.Image):
        return _rgb(image)
    try:
        return decode(read_bytes(Path(image)))
    except ImageError as error:
        raise ImageError(f"Cannot use the image {image}: {error}.") from error


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":
        # Pillow's own conversion clips at 255, which turns deep images white. Their range is stretched
        # instead, because 12-bit and 16-bit data share one container.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
        low = min(float(values.min()), 0)
        high = 65535 if image.mode[0] == "I" and 4095 < values.max() <= 65535 else float(values.max())
        image = Image.fromarray(((values - low) * (255 / ((high - low) or 1))).round().astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
