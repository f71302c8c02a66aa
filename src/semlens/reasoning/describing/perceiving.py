"""What the three models make of one picture, before any reasoning."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from semlens.core import Scene
from semlens.models import Answerer, Model, load_model
from semlens.reasoning.describing.graph import Place
from semlens.reasoning.describing.narration import CAPTION_PROMPT, narrate, told_scenes
from semlens.reasoning.describing.spotting import Spots, Spotter
from semlens.reasoning.describing.words import places
from semlens.runtime.vectors import kept_vectors

DEFAULT_MODEL, DEFAULT_SIZE = "HuggingFaceTB/SmolVLM-256M-Instruct", 512
NONE = "none"

_PLACES, _SHARPNESS = 5, 100


@dataclass(frozen=True)
class Percepts:
    spots: Spots
    vector: NDArray[np.float32]
    places: tuple[Place, ...]
    caption: str
    told: Scene


def load_narrator(model: Model | None, **model_options: Any) -> Answerer | None:
    if model is None:
        model, model_options = DEFAULT_MODEL, {"image_size": DEFAULT_SIZE} | model_options
    return None if model == NONE else load_model(model, **model_options)


class Eyes:
    """A detector, an encoder and, unless `model` is "none", a vision-language model."""

    def __init__(self, model: Model | None, detector: str | None, encoder: str | None, **model_options: Any) -> None:
        from semlens.models.dual_encoder import DEFAULT_ENCODER, load_dual_encoder

        device = model_options.get("device", "auto")
        self.model = load_narrator(model, **model_options)
        self.spotter, self.encoder = Spotter(detector, device), load_dual_encoder(encoder or DEFAULT_ENCODER, device)
        self._places = kept_vectors(self.encoder, [f"a photo taken {phrase}" for phrase in places().values()])

    def see(self, picture: Image) -> Percepts:
        [vector] = self.encoder.see([picture])
        shares = np.exp(_SHARPNESS * (self._places @ vector - 1).astype(float))
        scored = zip(places().items(), (shares / shares.sum()).tolist(), strict=True)
        likeliest = sorted((Place(*named, share) for named, share in scored), key=lambda place: -place.confidence)
        caption = narrate(self.model.look(picture), [CAPTION_PROMPT])[0] if self.model else ""
        return Percepts(self.spotter(picture), vector, tuple(likeliest[:_PLACES]), caption, told_scenes([caption])[0])
