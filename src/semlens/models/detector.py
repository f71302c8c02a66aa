"""A transformers object detector, or an instance or panoptic segmenter."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL.Image import Image
from transformers.image_transforms import center_to_corners_format

from semlens.core import ModelError, needing
from semlens.models.checkpoint import Checkpoint, preprocess, quiet
from semlens.models.hardware import one_thread
from semlens.models.options import ModelOptions, shrunk

_MASK_FORMERS = ("maskformer", "mask2former")
# Masks have the size of the picture that is searched, and no detector looks at more than this.
_LONGEST_EDGE = 1333
# Against its own 800 pixels, DETR takes 60% of the time and finds as much that is large enough to ask about.
_DETR_SIZES = {False: {"shortest_edge": 640, "longest_edge": 1066}, True: {"shortest_edge": 480, "longest_edge": 800}}


class Detection(NamedTuple):
    """`scores` maps classes to their probabilities. The box is in the pixels of `Detections.size`."""

    scores: dict[int, float]
    xyxy: tuple[float, float, float, float]
    mask: NDArray[np.bool_] | None = None


class Detections(NamedTuple):
    """Scores from a `softmax` over the classes run much nearer to 1 than those from a sigmoid for each."""

    size: tuple[int, int]
    found: list[Detection]
    softmax: bool


class Detector:
    def __init__(self, name: str, device: str) -> None:
        with needing("vision", "Finding the objects in a picture"):
            import timm  # noqa: F401
        checkpoint = Checkpoint(name, ModelOptions(device=device))
        config = checkpoint.config
        self._segments = config.model_type in _MASK_FORMERS or "DetrForSegmentation" in (config.architectures or ())
        if not self._segments and type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
            raise ModelError(
                f"{name} is a {config.model_type!r} model. Give --detector an object detector such as DETR, "
                "or a MaskFormer, Mask2Former or DETR segmenter."
            )
        self.classes: dict[int, str] = dict(config.id2label)
        self._processor = checkpoint.load_image_processor()
        usual = config.model_type == "detr" and dict(self._processor.size).get("shortest_edge") == 800
        self._sizing = {quick: {"size": size} if usual else {} for quick, size in _DETR_SIZES.items()}
        self._model = checkpoint.load_weights(
            transformers.AutoModelForUniversalSegmentation
            if self._segments
            else transformers.AutoModelForObjectDetection
        ).to(memory_format=torch.channels_last)

    def detect(self, picture: Image, least: float, quick: bool = False) -> Detections:
        """Everything with a probability of `least` or more. A `quick` look is smaller, and uses every thread."""
        picture = shrunk(picture, _LONGEST_EDGE)
        with torch.inference_mode(), quiet(), nullcontext() if quick else one_thread():
            inputs = preprocess(partial(self._processor, **self._sizing[quick]), picture, None)
            outputs = self._model(**inputs.to(self._model.device, self._model.dtype))
            for key, value in list(outputs.items()):
                if isinstance(value, torch.Tensor):
                    outputs[key] = value.float().cpu()
            softmax = self._segments or outputs.logits.shape[-1] == len(self.classes) + 1
            read = _masks if self._segments else _softmax_boxes if softmax else self._sigmoid_boxes
            return Detections(picture.size, list(read(outputs, picture.size, least)), softmax)

    def _sigmoid_boxes(self, outputs: Any, size: tuple[int, int], least: float) -> Iterator[Detection]:
        (found,) = self._processor.post_process_object_detection(outputs, threshold=least, target_sizes=[size[::-1]])
        for label, score, box in zip(*(found[key].tolist() for key in ("labels", "scores", "boxes")), strict=True):
            yield Detection({label: score}, tuple(box))


@lru_cache(maxsize=1)
def load_detector(name: str, device: str = "auto") -> Detector:
    with quiet():
        return Detector(name, device)


def _softmax_boxes(outputs: Any, size: tuple[int, int], least: float) -> Iterator[Detection]:
    """The processor would give only each box's best class, and so hide the doubt."""
    boxes = center_to_corners_format(outputs.pred_boxes[0]) * torch.tensor(size * 2)
    for query, scores in _scores(outputs.logits[0], least):
        yield Detection(scores, tuple(boxes[query].tolist()))


def _masks(outputs: Any, size: tuple[int, int], least: float) -> Iterator[Detection]:
    """The processors' own maps give each pixel to one segment, and so lose the doubtful ones."""
    keys = ("logits", "pred_masks") if "pred_masks" in outputs else ("class_queries_logits", "masks_queries_logits")
    logits, masks = (outputs[key][0] for key in keys)
    for query, scores in _scores(logits, least):
        grown = torch.nn.functional.interpolate(masks[query][None, None], size[::-1], mode="bilinear")
        if (mask := (grown[0, 0] > 0).numpy()).any():
            columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
            box = float(columns[0]), float(rows[0]), float(columns[-1] + 1), float(rows[-1] + 1)
            yield Detection(scores, box, mask)


def _scores(logits: torch.Tensor, least: float) -> Iterator[tuple[int, dict[int, float]]]:
    for query, row in enumerate(logits.softmax(-1)[:, :-1].tolist()):
        if scores := {label: score for label, score in enumerate(row) if score >= least}:
            yield query, scores
