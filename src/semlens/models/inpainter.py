"""A learned inpainter: an ONNX file with LaMa's inputs, run by OpenCV. ONNX holds no code and no pickles."""

import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from semlens.core import ModelError

# LaMa's published exports take no other size.
_SIDE = 512
_NEEDED = (
    f'an ONNX model that takes "image" (1 x 3 x {_SIDE} x {_SIDE}, from 0 to 1) and "mask" (1 x 1 x {_SIDE} x {_SIDE}) '
    "and returns the image, as LaMa's exports do"
)


class Inpainter:
    """Exports differ in the range of their output, which a trial on a grey picture finds out."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            self._net = cv2.dnn.readNetFromONNX(str(path))
        except cv2.error as error:
            raise self._unusable("cannot be read") from error
        hole = np.zeros((_SIDE, _SIDE), bool)
        hole[240:272, 240:272] = True
        grey = float(np.median(self._run(np.full((_SIDE, _SIDE, 3), 128, np.uint8), hole)))
        self._gain = 255 if grey < 2 else 1
        if abs(grey * self._gain - 128) > 32:
            raise self._unusable("does not keep the picture outside the mask")

    def __call__(self, pixels: NDArray[np.uint8], hole: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """RGB `pixels` of any size, with the hole filled."""
        size = (_SIDE, _SIDE)
        wide = cv2.resize(hole.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0
        small = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
        filled = cv2.resize(self._run(small, wide) * self._gain, hole.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return np.asarray(filled.round().clip(0, 255), np.uint8)

    def _run(self, pixels: NDArray[np.uint8], hole: NDArray[np.bool_]) -> NDArray[np.float32]:
        # LaMa blanks the hole itself. A model that does not must not see what was there.
        image = (pixels * ~hole[..., None]).transpose(2, 0, 1)[None] / 255
        try:
            with self._lock:
                self._net.setInput(np.ascontiguousarray(image, np.float32), "image")
                self._net.setInput(hole[None, None].astype(np.float32), "mask")
                output = np.array(self._net.forward(), np.float32)
        except cv2.error as error:
            raise self._unusable("cannot be run") from error
        if output.shape != image.shape or not np.isfinite(output).all():
            raise self._unusable(f"returned no picture (the shape is {output.shape})")
        return np.ascontiguousarray(output[0].transpose(1, 2, 0))

    def _unusable(self, fault: str) -> ModelError:
        return ModelError(f"The inpainter {self._path} {fault}. Give --inpainter {_NEEDED}.")


@cache
def load_inpainter(name: str) -> Inpainter:
    """From an ONNX file, or a folder with just one."""
    path = Path(name).expanduser()
    files = sorted(path.glob("*.onnx")) if path.is_dir() else [path] * (path.suffix.lower() == ".onnx")
    if len(files) != 1 or not files[0].is_file():
        raise ModelError(
            f"--inpainter {name} is neither an .onnx file nor a folder with exactly one. Give the path of {_NEEDED}. "
            "PyTorch files are not loaded, because they can run code."
        )
    return Inpainter(files[0])
