"""The small image network of AGAT and SEED: a classifier, or an encoder in its teacher's space."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image
from torch import Tensor, nn

from semlens.core import ModelError
from semlens.models.hardware import choose_device
from semlens.models.small import stored


class ImageConfig(stored.Config, kw_only=True):
    """A classifier has `classes`, and an encoder a `teacher` with its revision."""

    shape: tuple[Annotated[int, msgspec.Meta(ge=1, le=3)], stored.Size, stored.Size]
    width: stored.Width
    outputs: stored.Size
    classes: tuple[str, ...] = ()
    teacher: tuple[str, str | None] | None = None


class ConvNet(nn.Module):
    """It takes images from 0 to 1, of the shape `config.shape`."""

    def __init__(self, config: ImageConfig) -> None:
        super().__init__()
        (channels, *sides), self.config, layers = config.shape, config, list[nn.Module]()
        while len(layers) < 6 or max(sides) > 7:
            width = config.width * 2 ** min(len(layers) // 3, 3)
            layers += [
                nn.Conv2d(channels, width, 5 if not layers else 3, 2, 2 if not layers else 1),
                nn.GroupNorm(1, width),
                nn.ReLU(),
            ]
            channels, sides = width, [-(-side // 2) for side in sides]
        flat = channels * sides[0] * sides[1]
        self.features = nn.Sequential(*layers, nn.Flatten(), nn.Linear(flat, 8 * config.width), nn.ReLU())
        self.head = nn.Linear(8 * config.width, config.outputs)
        self.digest = ""

    def forward(self, images: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.features(images))
        return outputs

    def prepare(self, pictures: Sequence[Image]) -> Tensor:
        """The batch for some PIL images."""
        stack = torch.from_numpy(np.stack([fitted(picture, self.config.shape) for picture in pictures]))
        return stack.to(self.head.weight.device) / 255


def fitted(picture: Image, shape: Sequence[int]) -> NDArray[np.uint8]:
    """Squeezed to the shape, which is channels, height and width."""
    small = picture.convert("L" if shape[0] == 1 else "RGB").resize((shape[2], shape[1]), reducing_gap=2)
    return np.atleast_3d(np.asarray(small)).transpose(2, 0, 1)


def load_image_model(folder: str | os.PathLike[str], device: str = "auto") -> ConvNet:
    """The torch module that the recipe `agat` or `seed` wrote.

    `model(model.prepare(pictures))` gives the logits of `model.config.classes`, or else embeddings.
    """
    network = ConvNet(stored.read_config(Path(folder), ImageConfig, "encode or classify images"))
    network.digest = stored.load_weights(Path(folder), network)
    return network.to(choose_device(device))


class DistilledEncoder:
    """SEED's student sees, and its teacher reads."""

    def __init__(self, folder: str, device: str) -> None:
        self._student, self._device = load_image_model(folder, device), device
        if self._student.config.teacher is None:
            raise ModelError(
                f"{folder} had no teacher, so its vectors do not match any text's. Give another --encoder."
            )
        self._teacher = self._student.config.teacher
        self.identity, self.origin = self._student.digest, (str(Path(folder).resolve()), None)

    def see(self, pictures: Sequence[Image]) -> NDArray[np.float32]:
        return nn.functional.normalize(self._student(self._student.prepare(pictures))).cpu().numpy()

    def embed(self, texts: Sequence[str], advance: Callable[[], None] = lambda: None) -> NDArray[np.float32]:
        from semlens.models import dual_encoder

        return dual_encoder.load_dual_encoder(self._teacher[0], self._device, self._teacher[1]).embed(texts, advance)
