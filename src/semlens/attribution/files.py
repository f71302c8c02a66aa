"""`watermark mark`: from an image file to a marked one."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from semlens.attribution.marking import PSNR, Marker
from semlens.attribution.registry import File
from semlens.core import ImageError, InputError
from semlens.formats.images import as_stored, read_bytes
from semlens.runtime.files import write_file

_JPEG = {"format": "JPEG", "quality": 100, "subsampling": 0}
_TIFF = {"format": "TIFF"}  # Compressed, it could not hold a camera's EXIF.
# By suffix: how to write it, and the modes that it holds whole.
_WRITERS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    ".png": ({"format": "PNG", "compress_level": 1}, ("L", "LA", "RGB", "RGBA", "I;16")),
    ".jpg": (_JPEG, ("L", "RGB", "CMYK")),
    ".jpeg": (_JPEG, ("L", "RGB", "CMYK")),
    ".webp": ({"format": "WEBP", "lossless": True, "exact": True, "method": 0}, ("RGB", "RGBA")),
    ".tif": (_TIFF, ("L", "LA", "RGB", "RGBA", "CMYK", "I;16")),
    ".tiff": (_TIFF, ("L", "LA", "RGB", "RGBA", "CMYK", "I;16")),
}
_XMP = "XML:com.adobe.xmp"
# JPEG's own error must fit under 40 dB too.
_JPEG_ALLOWANCE = 0.3


def watermark_mark(registry: File, name: str, image: File, out: File, *, overwrite: bool = False) -> dict[str, Any]:
    """Write a copy of the image with the owner's mark, in the format of `out`'s suffix.

    Another file at `out` is replaced only with `overwrite`, and the image or the registry never.
    """
    marker, source, target = Marker(registry, name), Path(image), Path(out)
    if (suffix := target.suffix.lower()) not in _WRITERS:
        raise InputError(f"OUT is {out}. It must end in one of: {', '.join(_WRITERS)}.")
    options, modes = _WRITERS[suffix]
    try:
        marked = marker(original := as_stored(read_bytes(source)), PSNR + _JPEG_ALLOWANCE * (options is _JPEG))
    except ImageError as error:
        raise ImageError(f"Cannot mark {image}: {error}.") from error
    if marked.mode not in modes and marked.mode[-1] == "A" and marked.getchannel("A").getextrema() == (255, 255):
        marked = marked.convert(marked.mode[:-1])
    if marked.mode not in modes:
        others = ", ".join(own for own, (_, held) in _WRITERS.items() if marked.mode in held)
        raise InputError(f"{out} cannot hold {image}'s {marked.mode} pixels whole. Let it end in one of: {others}.")
    data = _encoded(marked, options | _metadata(original, options is _TIFF), target)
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
    try:
        image.save(buffer := io.BytesIO(), **options)
    except Exception as error:  # Odd metadata fails in many ways.
        raise InputError(f"Cannot write {target} as {options['format']}: {error}. Try .png.") from error
    return buffer.getvalue()


def _metadata(image: Image.Image, for_tiff: bool) -> dict[str, Any]:
    """As options of `save`. EXIF is written anew, because each format wraps it in its own way."""
    kept = {key: image.info[key] for key in ("icc_profile", "xmp", "dpi") if image.info.get(key)}
    exif = image.getexif()
    if image.format == "TIFF":  # Its other tags say how its pixels were stored.
        texts, exif = {tag: own for tag, own in exif.items() if isinstance(own, str)}, Image.Exif()
        exif.update(texts)
    if for_tiff and "xmp" in kept:
        exif[ExifTags.Base.XMLPacket] = kept["xmp"]
    return kept | {"pnginfo": _png_chunks(image.info)} | ({"exif": exif} if exif else {})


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
        elif key == "xmp" and isinstance(own, bytes):
            chunks.add_itxt(_XMP, own)
        elif isinstance(own, str) and key not in ("compression", _XMP):
            chunks.add_text(key, own)
    return chunks
