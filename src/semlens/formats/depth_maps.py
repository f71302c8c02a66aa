"""A folder of depth maps, named like the images. Its `depth.json` says which way their values run."""

from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from semlens.core import ImageError, InputError
from semlens.formats.images import MAX_PIXELS, header, read_bytes
from semlens.formats.text import read_text

_SUFFIXES = (".npy", ".png", ".tif", ".tiff", ".PNG", ".TIF", ".TIFF")
_HOW = (
    'Write {"values": "distance"} in it if larger values are farther, as from a sensor, or {"values": "inverse"} if '
    "larger values are nearer, as from Depth Anything, MiDaS or stereo disparity."
)


class _Convention(msgspec.Struct):
    values: Literal["distance", "inverse"]


class DepthMaps:
    """There is no default for `inverse`, because a wrong guess would turn every label round."""

    def __init__(self, folder: Path) -> None:
        self._folder, note = folder, folder / "depth.json"
        if not note.is_file():
            raise InputError(f"{folder} has neither a model's config.json nor a depth.json. Create {note}. {_HOW}")
        text = read_text(note, 2**20)
        try:
            self.inverse = msgspec.json.decode(text, type=_Convention).values == "inverse"
        except (ValueError, RecursionError) as error:
            raise InputError(f"{note} is not valid: {error}. {_HOW}") from error

    def files(self) -> list[Path]:
        return sorted(path for path in self._folder.rglob("*") if path.suffix in _SUFFIXES and path.is_file())

    def find(self, image: str) -> Path | None:
        """The map of "a/b.jpg" is a/b.npy or a/b.jpg.npy, and likewise for the other suffixes."""
        name = PurePosixPath(image)
        stem = name.name if name.is_absolute() or ".." in name.parts else str(name)
        paths = (self._folder / f"{s}{suffix}" for s in (stem, stem.removesuffix(name.suffix)) for suffix in _SUFFIXES)
        return next((path for path in paths if len(path.name.encode()) < 256 and path.is_file()), None)


def read_depth_map(path: Path) -> NDArray[np.float32]:
    """The values as stored, with NaN where a 16-bit map is saturated. Raises `ImageError`."""
    try:
        # Mapped, so that a header's claim of a huge shape allocates nothing.
        stored = np.lib.format.open_memmap(path, "r") if path.suffix == ".npy" else np.asarray(header(read_bytes(path)))
    except Exception as error:  # NumPy's header parser and Pillow's decoders each have their own ways to fail.
        raise ImageError(f"the depth map {path} cannot be read: {error}") from error
    values = stored.squeeze()
    if values.ndim != 2 or values.dtype.kind not in "uif" or values.itemsize == 1 or not 0 < values.size <= MAX_PIXELS:
        raise ImageError(
            f"the depth map {path} holds {stored.dtype} of shape {stored.shape}, not one channel of 16 bits or more "
            "(a preview in colour or 8 bits is not a depth map)"
        )
    with np.errstate(over="ignore"):
        depths = np.array(values, np.float32)
    if values.dtype.kind == "u" and values.itemsize == 2:
        depths[values == 2**16 - 1] = np.nan
    return depths
