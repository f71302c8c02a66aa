"""What the three models make of one picture, before any reasoning."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from semlens.core import ModelError, Scene
from semlens.formats.classes import DEFAULT_DETECTOR, class_names
from semlens.language import noun
from semlens.models import Answerer, Model, load_model
from semlens.reasoning.describing.graph import Place
from semlens.reasoning.describing.narration import CAPTION_PROMPT, narrate, told_scenes
from semlens.reasoning.describing.words import places
from semlens.runtime.vectors import kept_vectors

DEFAULT_MODEL, DEFAULT_SIZE = "HuggingFaceTB/SmolVLM-256M-Instruct", 512
NO_MODEL = "none"

_HINT = 0.1
# A softmax's score is raised to this power, and a sigmoid's is divided by this, to read as a probability.
_SOFTMAX_POWER, _SIGMOID_SURE = 4, 0.75
_PLACES, _SHARPNESS = 5, 100


class Box(NamedTuple):
    """Its classes, with their scores from 0 to 1. `xyxy` is in the picture's pixels."""

    scores: dict[str, float]
    xyxy: tuple[float, float, float, float]


@dataclass(frozen=True)
class Percepts:
    size: tuple[int, int]
    boxes: list[Box]
    searched: frozenset[str]
    softmax: bool
    vector: NDArray[np.float32]
    places: tuple[Place, ...]
    caption: str
    told: Scene

    def probability(self, score: float) -> float:
        return score**_SOFTMAX_POWER if self.softmax else min(score / _SIGMOID_SURE, 1.0)


class Eyes:
    """A detector, an encoder and, unless `model` is "none", a vision-language model."""

    def __init__(self, model: Model | None, detector: str | None, encoder: str | None, **model_options: Any) -> None:
        from semlens.models.detector import load_detector
        from semlens.models.dual_encoder import DEFAULT_ENCODER, load_dual_encoder

        device = model_options.get("device", "auto")
        if model is None:
            model, model_options = DEFAULT_MODEL, {"image_size": DEFAULT_SIZE} | model_options
        self.detector = load_detector(detector or DEFAULT_DETECTOR, device)
        self._classes = {index: noun(name).lemma for index, name in class_names(self.detector.classes).items()}
        if not self._classes:
            raise ModelError(f"{detector} has no names for its classes. Put them in id2label, in its config.json.")
        self.searched = frozenset(self._classes.values())
        self.encoder = load_dual_encoder(encoder or DEFAULT_ENCODER, device)
        self._places = kept_vectors(self.encoder, [f"a photo taken {phrase}" for phrase in places().values()])
        self.model: Answerer | None = None if model == NO_MODEL else load_model(model, **model_options)

    def see(self, picture: Image) -> Percepts:
        size, found, softmax = self.detector.detect(picture, _HINT, quick=True)
        scale, limits = picture.width / size[0], np.tile(picture.size, 2)
        boxes = [
            Box(scores, tuple(np.clip(np.multiply(detection.xyxy, scale), 0, limits).round(1).tolist()))
            for detection in found
            if (scores := {self._classes[at]: s for at, s in detection.scores.items() if at in self._classes})
        ]
        [vector] = self.encoder.see([picture])
        shares = np.exp(_SHARPNESS * (self._places @ vector - 1).astype(float))
        named: list[tuple[str, str]] = list(places().items())
        likeliest = tuple(
            Place(*named[int(at)], float(shares[at] / shares.sum())) for at in np.argsort(-shares)[:_PLACES]
        )
        caption = narrate(self.model.look(picture), [CAPTION_PROMPT])[0] if self.model else ""
        [told] = told_scenes([caption])
        return Percepts(picture.size, boxes, self.searched, softmax, vector, likeliest, caption, told)
