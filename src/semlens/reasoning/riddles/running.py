"""`riddle`: labelling the pictures, whose names are never read, and solving."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from semlens.core import ImageError, InputError
from semlens.formats.batches import read_image_lists
from semlens.formats.images import Picture, as_picture
from semlens.knowledge.sources import Sources, load_knowledge
from semlens.knowledge.words import WORD_ENCODER, vocabulary
from semlens.reasoning.riddles.solving import REWEIGHTINGS, Solver
from semlens.runtime.vectors import kept_vectors

MAX_PICTURES, MAX_ANSWERS = 64, 200
# A lone image this many times as long as it is wide is a strip of square pictures.
_STRIP = 2.9
# The encoder readily gives rare words. A word's score falls by this for each factor of e in its rank.
_RARITY, _EQUALLY_COMMON = 0.003, 300
# It also gives words that suit any picture. The score of one falls by a tenth of its cosine with these, above 0.8.
_MEDIA, _MEDIUM, _UNLIKE_MEDIA = ("image", "photograph", "photo", "picture", "illustration", "thumb"), 0.1, 0.8


class Riddler:
    """Loads the models once, to solve many riddles. It takes the settings of `riddle`."""

    def __init__(
        self,
        *,
        top: int = 10,
        reweighting: str = "gur",
        encoder: str | None = None,
        knowledge: Sources = None,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        if reweighting.lower() not in REWEIGHTINGS:
            raise InputError(f"--reweighting cannot be {reweighting!r}. Choose from: {', '.join(REWEIGHTINGS)}.")
        if not 1 <= top <= MAX_ANSWERS:
            raise InputError(f"--top is {top}. Give 1 to {MAX_ANSWERS}.")
        known, words = load_knowledge(knowledge), vocabulary()

        from semlens.models.dual_encoder import DEFAULT_ENCODER, load_dual_encoder
        from semlens.models.text_encoder import load_text_encoder

        self._top, self._reweighting = top, reweighting.lower()
        self._encoder = load_dual_encoder(encoder or DEFAULT_ENCODER, device)
        self._labels = kept_vectors(self._encoder, words, progress)
        media = (self._labels @ self._labels[list(map(words.index, _MEDIA))].T).max(1)
        self._bias = _RARITY * np.log(np.arange(len(words)) + _EQUALLY_COMMON)
        self._bias += _MEDIUM * np.maximum(media - _UNLIKE_MEDIA, 0)
        self.solver = Solver(words, kept_vectors(load_text_encoder(WORD_ENCODER, device), words, progress), known)

    def __call__(self, images: Picture | Sequence[Picture]) -> dict[str, Any]:
        return self.solver.solve(self.scores(pictures_of(images)), self._reweighting, self._top)

    def scores(self, pictures: Sequence[Image]) -> Any:
        """How well each word of the vocabulary labels each picture."""
        return self._encoder.see(pictures) @ self._labels.T - self._bias


def riddle(images: Picture | Sequence[Picture], **settings: Any) -> dict[str, Any]:
    """The `answers` that all the pictures share, best first. One long strip is cut into its square pictures.

    `settings` are `top`, `reweighting`, `encoder`, `knowledge`, `device` and `progress`.
    """
    pictures = pictures_of(images)
    return Riddler(**settings)(pictures)


def riddle_batch(file: str | os.PathLike[str], **settings: Any) -> Iterator[dict[str, Any]]:
    """A result for each line `{images}` of a file, in order. One with a damaged image has an `error`."""
    riddles = read_image_lists(Path(file), "images", "image")
    _check_count(max(map(len, riddles)))
    riddler = Riddler(**settings)
    for images in riddles:
        names, paths = zip(*images, strict=True)
        try:
            yield {"images": list(names), **riddler(paths)}
        except ImageError as error:
            yield {"images": list(names), "answers": [], "error": str(error)}


def pictures_of(images: Picture | Sequence[Picture]) -> list[Image]:
    given = [images] if isinstance(images, str | os.PathLike | Image) else list(images)
    _check_count(len(given))
    first, *others = map(as_picture, given)
    (width, height), ratio = first.size, max(first.size) / min(first.size)
    if others or not _STRIP <= ratio <= MAX_PICTURES:
        return [first, *others]
    cuts = pairwise(np.linspace(0, max(first.size), round(ratio) + 1).round().tolist())
    return [first.crop((a, 0, b, height) if width > height else (0, a, width, b)) for a, b in cuts]


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_PICTURES:
        raise InputError(f"A riddle has {count} images. Give 1 to {MAX_PICTURES}.")
