"""What is particular to VLQA's records: a passage, and perhaps several images."""

import io
import re
from pathlib import Path

from semlens.core import ImageError
from semlens.formats.cells import as_file_name
from semlens.formats.images import decode, read_bytes
from semlens.formats.locating import image_folder, usual_folders
from semlens.formats.merging import merged

_AFTER_QUESTION = re.compile(r"[.?]\s+(?:Left image is denoted [^.]*\.\s+)?")


def trailing_passage(text: str) -> str:
    """In VL-GLUE's copy of VLQA, one text holds the question and then the passage.

    >>> trailing_passage("Is the passage true of image [0]? Two dogs run. One is wet.")
    'Two dogs run. One is wet.'
    """
    return "".join(_AFTER_QUESTION.split(text, maxsplit=1)[1:])


def as_one_image(
    found: list[tuple[str, bytes | None]], base: str, path: Path, images: Path | None
) -> tuple[str, bytes]:
    """The name and bytes of the images side by side. Raises `ImageError`."""
    names = [as_file_name(name, base) for name, _ in found]
    files = [name for name, (_, data) in zip(names, found, strict=True) if not data]
    folder = image_folder(path, images, usual_folders(path), files)[0] if files else path.parent
    try:
        pictures = [
            decode(data or read_bytes(folder / name), 768) for name, (_, data) in zip(names, found, strict=True)
        ]
    except ImageError as error:
        raise ImageError(f"one of {', '.join(names)} cannot be used: {error}") from error
    merged(pictures).save(file := io.BytesIO(), "JPEG", quality=95)
    return "+".join(Path(name).stem for name in names)[:200] + ".jpg", file.getvalue()
