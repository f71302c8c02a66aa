"""CIDEr's document frequencies, stored so that a caption's score does not depend on what is scored with it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from semlens.captions.corpus import Corpus, Ints
from semlens.captions.ngrams import Grams, Words
from semlens.captions.tokenising import pieces
from semlens.core import InputError
from semlens.formats.text import read_text
from semlens.runtime.files import write_file

FORMAT, ORDERS = 1, 4


class Frequencies(msgspec.Struct, frozen=True):
    """Of so many `images`, how many have each n-gram in a reference. One that is not listed counts as 1."""

    format: int
    images: Annotated[int, msgspec.Meta(ge=2)]
    counts: dict[str, int]

    @classmethod
    def count(cls, references: Sequence[Sequence[str]]) -> Frequencies:
        """From the references of each image."""
        if len(references) < 2:
            raise InputError(f"Frequencies need the references of many images, and there are {len(references)}.")
        counts: dict[str, int] = {}
        for grams in Words(Corpus([""] * len(references), references), pieces).orders(ORDERS):
            found = grams.frequencies()
            often = np.flatnonzero(found > 1)
            counts.update(zip(grams.spelled(often), found[often].tolist(), strict=True))
        return cls(FORMAT, len(references), counts)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Frequencies:
        advice = "Make the file with `semlens caption frequencies`; pickles are not read."
        try:
            found = msgspec.json.decode(read_text(Path(path)), type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"{path} does not hold frequencies: {error}. {advice}") from error
        except InputError as error:
            raise InputError(f"{error} {advice}") from error
        if found.format != FORMAT:
            raise InputError(f"{path} is not in format {FORMAT}. If a newer semlens wrote it, upgrade.")
        return found

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), msgspec.json.encode(self))

    def of(self, grams: Grams) -> Ints:
        return np.array([self.counts.get(gram, 1) for gram in grams.spelled()], np.int64)

    def __repr__(self) -> str:
        return f"Frequencies({len(self.counts):,} n-grams of {self.images:,} images)"
