"""Many small images of one size as one array: from an IDX file as of MNIST, a .npy file, or a folder."""

import gzip
import math
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from semlens.core import InputError
from semlens.formats.folder import named_images
from semlens.formats.images import as_picture

MAX_BYTES = 2**31


def read_stack(path: Path, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """Bytes of `shape`, which is channels, height and width: the first images, up to `MAX_BYTES` of them.

    Those of a folder are cut to their middle and resized.
    """
    (channels, height, width), most = shape, MAX_BYTES // math.prod(shape)
    if path.is_dir():
        pictures = (
            as_picture(file).convert("L" if channels == 1 else "RGB") for _, file in named_images([path])[:most]
        )
        stack = np.stack([np.asarray(ImageOps.fit(own, (width, height))) for own in pictures])
    else:
        stack = read_array(path)[:most]
    if (stack := as_stack(path, stack)).shape[1:] != shape:
        raise InputError(f"{path} holds images of the shape {stack.shape[1:]}, not {shape}.")
    return np.array(stack, order="C")


def as_stack(path: Path, array: NDArray[Any]) -> NDArray[np.uint8]:
    """With each image's channels first, wherever the file has them."""
    stack = array[:, None] if array.ndim == 3 else array
    if stack.ndim == 4 and stack.shape[1] not in (1, 3):
        stack = stack.transpose(0, 3, 1, 2)
    if stack.ndim != 4 or stack.dtype != np.uint8 or stack.shape[1] not in (1, 3) or not stack.size:
        raise InputError(f"{path} holds {array.dtype} of the shape {array.shape}. Give grey or RGB images as bytes.")
    return stack


def read_array(path: Path) -> NDArray[Any]:
    """A .npy file, or an IDX file of bytes, which may be gzipped."""
    try:
        if path.suffix.lower() == ".npy":
            return np.atleast_1d(np.asarray(np.load(path, "r")))
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if len(magic := file.read(4)) < 4 or magic[:3] != b"\0\0\x08" or not magic[3]:
                raise ValueError
            shape = np.frombuffer(file.read(4 * magic[3]), ">u4").tolist()
            if (size := math.prod(shape)) <= MAX_BYTES:
                return np.frombuffer(file.read(size), np.uint8).reshape(shape)
    except (ValueError, SyntaxError, TokenError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is damaged, or is no IDX or .npy file. Give one, or a folder of images.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    raise InputError(f"{path} holds {size:,} bytes, over the limit of {MAX_BYTES:,}. Give a part of it.")
