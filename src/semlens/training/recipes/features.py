"""The frozen encoder's vectors, kept on disk."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from semlens.models.small.sight import Sight
from semlens.runtime.files import write_file


class KeptSight(Sight):
    """Each vector is a file, named by a digest of the encoder and the pixels."""

    def __init__(self, encoder: str, device: str, folder: Path) -> None:
        super().__init__(encoder, None, device)
        self._folder = folder

    def see(self, pictures: Sequence[Image]) -> Tensor:
        about = (f"{self.encoder.identity} {own.mode} {own.size}".encode() + own.tobytes() for own in pictures)
        paths = [self._folder / f"{hashlib.sha256(own).hexdigest()}.f32" for own in about]
        if new := {path: picture for path, picture in zip(paths, pictures, strict=True) if not path.is_file()}:
            for path, row in zip(new, self.encoder.see(list(new.values())), strict=True):
                write_file(path, row.astype("<f4").tobytes())
        return torch.from_numpy(np.stack([np.fromfile(path, "<f4") for path in paths]))
