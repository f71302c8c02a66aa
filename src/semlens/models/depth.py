"""A monocular depth estimator, such as Depth Anything."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL.Image import Image

from semlens.core import ModelError
from semlens.models.checkpoint import Checkpoint, preprocess, quiet
from semlens.models.options import ModelOptions, shrunk

_LONGEST_EDGE = 1536


class DepthModel:
    """With `inverse`, larger values are nearer, up to an unknown scale and shift. Else they are distances."""

    def __init__(self, name: str, device: str) -> None:
        checkpoint = Checkpoint(name, ModelOptions(device=device, dtype="float32"))
        self.inverse = _is_inverse(name, checkpoint.config)
        self._processor = checkpoint.load_image_processor()
        self._model = checkpoint.load_weights(transformers.AutoModelForDepthEstimation)

    def estimate(self, picture: Image) -> NDArray[np.float32]:
        """A map with the picture's proportions."""
        picture = shrunk(picture, _LONGEST_EDGE)
        sizes = {"target_sizes": [(picture.height, picture.width)]}
        if self._model.config.model_type == "zoedepth":  # It mirrors the picture's edges outwards, and must crop them.
            sizes["source_sizes"] = sizes["target_sizes"]
        with torch.inference_mode(), quiet():
            outputs = self._model(**preprocess(self._processor, picture, None).to(self._model.device))
            depths = self._processor.post_process_depth_estimation(outputs, **sizes)[0]["predicted_depth"]
        return np.asarray(depths.cpu().numpy(), np.float32).reshape(picture.height, picture.width)


def _is_inverse(name: str, config: Any) -> bool:
    match config.model_type:
        case "depth_anything":
            return bool(config.depth_estimation_type == "relative")
        case "dpt":  # The MiDaS checkpoints are relative. Those on DINOv2 were trained on NYU's and KITTI's metres.
            return getattr(config.backbone_config, "model_type", None) != "dinov2"
        case "depth_pro" | "glpn" | "zoedepth":  # Depth Pro predicts inverse depth, but its processor inverts it.
            return False
    raise ModelError(
        f"{name} is a {config.model_type!r} model, not a depth model whose values semlens can read. Give --depth a "
        "Depth Anything, DPT, ZoeDepth, Depth Pro or GLPN model, or a folder of depth maps."
    )


@lru_cache(maxsize=1)
def load_depth_model(name: str, device: str = "auto") -> DepthModel:
    with quiet():
        return DepthModel(name, device)
