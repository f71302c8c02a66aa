"""A video as the network takes it: a row of features for each of some frames."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from semlens.core import ImageError, InputError
from semlens.formats.stacks import read_array
from semlens.formats.video import read_clip


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def features_of(path: Path, frames: int, encoder: str | None, revision: str | None, device: str) -> NDArray[np.float32]:
    """From a video by the encoder, or from an array as it is. Rows are repeated or skipped to make `frames`."""
    if is_array(path):
        try:
            rows = read_array(path).astype(np.float32)
        except (ValueError, TypeError) as error:
            raise ImageError(f"Cannot use the features {path}. Save numbers there with numpy.save.") from error
        if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
            raise ImageError(f"Cannot use the features {path}, of shape {rows.shape}. Give finite rows, one a frame.")
    elif encoder is None:
        raise InputError(f"This model was trained on .npy features, and {path} is a video. Give its features.")
    else:
        from semlens.models.dual_encoder import load_dual_encoder

        pictures = read_clip(path, frames).frames
        rows = load_dual_encoder(encoder, device, revision).see(pictures)
    spaced: NDArray[np.float32] = rows[((np.arange(frames) + 0.5) * len(rows) / frames).astype(int)]
    return spaced
