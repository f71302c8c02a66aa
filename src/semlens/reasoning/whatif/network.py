"""A small network that finds the objects in a CLEVR picture: a heat map of their centres, and each one's attributes."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn

from semlens.formats.clevr import BLOCK_VALUES, Block, floor_position

SIZE, STRIDE = (480, 320), 8
# The channels of the output: the heat, the way from a cell's middle to the centre, and each attribute.
CHANNELS = (1, 2, *map(len, BLOCK_VALUES.values()))
WEIGHTS = Path(__file__).with_name("data") / "blocks.safetensors"
_LEAST_HEAT = 0.35


def _layer(into: int, out: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(into, out, kernel, stride, dilation * (kernel - 1) // 2, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out), nn.ReLU(inplace=True))


class BlockNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(_layer(4, 32, 6, 4), _layer(32, 32), _layer(32, 64, stride=2), _layer(64, 64))
        self.wide = nn.Sequential(_layer(64, 96, stride=2), _layer(96, 96), _layer(96, 96, 3, 1, 2), _layer(96, 64, 1))
        self.head = nn.Sequential(_layer(64, 80), _layer(80, 96, 1), nn.Conv2d(96, sum(CHANNELS), 1))

    def forward(self, pixels: Tensor) -> Tensor:
        near = self.near(pixels.contiguous(memory_format=torch.channels_last))
        found: Tensor = self.head(near + nn.functional.interpolate(self.wide(near), scale_factor=2))
        return found


def prepared(pixels: Tensor) -> Tensor:
    """Rows of RGB bytes as the network takes them. A fourth plane gives the row, since far things look small."""
    rows = torch.linspace(-1, 1, pixels.shape[0])[:, None, None].expand(-1, pixels.shape[1], 1)
    return torch.cat([(pixels - 110.0) / 40, rows], dim=2).permute(2, 0, 1)


class BlockFinder:
    def __init__(self, weights: Path = WEIGHTS) -> None:
        self._network = BlockNetwork().eval()
        self._network.load_state_dict(load_file(weights))

    @torch.inference_mode()
    def __call__(self, image: Image.Image) -> list[Block]:
        """The objects from left to right. The mirror image is read too."""
        pixels = prepared(torch.from_numpy(np.array(image.convert("RGB").resize(SIZE))))
        plain, mirrored = self._network(torch.stack([pixels, pixels.flip(2)]))
        mirrored[1] *= -1
        heat, offsets, *attributes = ((plain + mirrored.flip(2)) / 2).split(CHANNELS)
        peaks = (heat == nn.functional.max_pool2d(heat, 3, 1, 1)) & (heat.sigmoid() > _LEAST_HEAT)
        blocks = []
        for column, row in peaks[0].T.nonzero().tolist():
            best = [int(scores[:, row, column].argmax()) for scores in attributes]
            x, y = (STRIDE * (torch.tensor([column, row]) + 0.5 + offsets[:, row, column])).tolist()
            named = {kind: values[index] for (kind, values), index in zip(BLOCK_VALUES.items(), best, strict=True)}
            blocks.append(Block(named, floor_position(x, y, named["size"])))
        return blocks
