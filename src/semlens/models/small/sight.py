"""What a frozen image-text encoder makes of a picture's patches, and of words."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

_LONGEST = 60
_WORD = re.compile(r"\[MASK]|[\w']+|,")


class Texts(NamedTuple):
    """`tokens` has a row for each text, of places among the vectors of `words`. Rows are padded with -1."""

    words: Tensor
    tokens: Tensor


class Sight:
    def __init__(self, encoder: str, revision: str | None, device: str) -> None:
        from semlens.models import dual_encoder  # With transformers, which the image networks do without.

        self.encoder = dual_encoder.load_dual_encoder(encoder, device, revision, "auto")
        self._words: dict[str, Tensor] = {}

    def patches(self, picture: Image, levels: Sequence[int]) -> Tensor:
        """A row for each of `pyramid(levels)`."""
        sizes = torch.tensor(picture.size * 2)
        corners = [(box[:2].floor().tolist(), box[2:].ceil().tolist()) for box in pyramid(levels) * sizes]
        return self.see([picture.crop((*first, *last)) for first, last in corners])

    def see(self, pictures: Sequence[Image]) -> Tensor:
        return torch.from_numpy(self.encoder.see(pictures))

    def vectors(self, words: Sequence[str]) -> Tensor:
        if new := [word for word in dict.fromkeys(words) if word not in self._words]:
            self._words.update(zip(new, torch.from_numpy(self.encoder.embed(new)), strict=True))
        return torch.stack([self._words[word] for word in words])

    def read(self, texts: Sequence[str], device: torch.device) -> Texts:
        rows, places = list(map(words_of, texts)), dict[str, int]()
        tokens = np.full((len(rows), max(map(len, rows))), -1)
        for row, words in zip(tokens, rows, strict=True):
            row[: len(words)] = [places.setdefault(word, len(places)) for word in words]
        return Texts(self.vectors(list(places)).to(device), torch.from_numpy(tokens).to(device))


@lru_cache(2**16)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text)[-_LONGEST:]) or (",",)


def pyramid(levels: Sequence[int]) -> Tensor:
    """WeaQA's patches, as corners in shares of the picture: a grid with each of these numbers to a side."""
    cells = ((side, row, column) for side in levels for row in range(side) for column in range(side))
    return torch.tensor(
        [[column / side, row / side, (column + 1) / side, (row + 1) / side] for side, row, column in cells]
    )
