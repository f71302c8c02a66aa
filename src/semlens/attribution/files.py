"""`watermark mark`: from an image file to a marked one."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from semlens.attribution.marking import PSNR, Marker
from semlens.attribution.registry import File
from semlens.core import ImageError, InputError
from semlens.formats.images import as_stored, read_bytes
from semlens.runtime.files import write_file

_JPEG = {"format": "JPEG", "quality": 98, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
# By suffix: how to write it, and the modes that it holds whole.
_WRITERS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    ".png": ({"format": "PNG", "compress_level": 1}, ("L", "LA", "RGB", "RGBA", "I;16")),
    ".jpg": (_JPEG, ("L", "RGB", "CMYK")),
    ".jpeg": (_JPEG, ("L", "RGB", "CMYK")),
    ".webp": ({"format": "WEBP", "lossless": True, "exact": True, "method": 0}, ("RGB", "RGBA")),
    ".tif": (_TIFF, ("L", "LA", "RGB", "RGBA", "CMYK", "I;16")),
    ".tiff": (_TIFF, ("L", "LA", "RGB", "RGBA", "CMYK", "I;16")),
}
# JPEG's own error must fit under 40 dB too.
_JPEG_ALLOWANCE = 0.6


def watermark_mark(registry: File, name: str, image: File, out: File, *, overwrite: bool = False) -> dict[str, Any]:
    """Write a copy of the image with the owner's mark, in the format of `out`'s suffix.

    Another file at `out` is replaced only with `overwrite`, and the image or the registry never.
    """
    marker, source, target = Marker(registry, name), Path(image), Path(out)
    if (suffix := target.suffix.lower()) not in _WRITERS:
        raise InputError(f"OUT is {out}. It must end in one of: {', '.join(_WRITERS)}.")
    options, modes = _WRITERS[suffix]
    try:
        marked = marker(as_stored(read_bytes(source)), PSNR + _JPEG_ALLOWANCE * (options is _JPEG))
    except ImageError as error:
        raise ImageError(f"Cannot mark {image}: {error}.") from error
    if marked.mode not in modes:
        others = ", ".join(own for own, (_, held) in _WRITERS.items() if marked.mode in held)
        raise InputError(f"{out} cannot hold {image}'s {marked.mode} pixels whole. Let it end in one of: {others}.")
    data = _encoded(marked, options, target)
    if target.exists():
        if target.samefile(source) or target.samefile(marker.registry):
            raise InputError(f"{out} is the input, which is never written over. Choose another OUT.")
        if not overwrite and not (
            target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data
        ):
            raise InputError(f"{out} exists. Choose another OUT, or give --overwrite.")
    write_file(target, data)
    return {"image": os.fspath(image), "out": os.fspath(out), "owner": marker.owner}


def _encoded(image: Image.Image, options: dict[str, Any], target: Path) -> bytes:
    kept, buffer = (
        {key: image.info[key] for key in ("exif", "icc_profile", "xmp", "dpi") if image.info.get(key)},
        io.BytesIO(),
    )
    try:
        image.save(buffer, **options, **kept, pnginfo=_png_chunks(image.info))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write {target} as {options['format']}: {error}. Try .png.") from error
    return buffer.getvalue()


def _png_chunks(info: dict[Any, Any]) -> PngImagePlugin.PngInfo:
    """A PNG may give its colours without a profile, and a generator's prompt as text."""
    chunks = PngImagePlugin.PngInfo()
    for key, own in info.items():
        if key in ("gamma", "chromaticity") and not isinstance(own, str):
            chunks.add(
                b"gAMA" if key == "gamma" else b"cHRM", np.rint(100_000 * np.atleast_1d(own)).astype(">u4").tobytes()
            )
        elif key == "srgb" and isinstance(own, int):
            chunks.add(b"sRGB", bytes([own]))
        elif isinstance(own, str) and key != "compression":
            chunks.add_text(key, own)
    return chunks
