"""Hugging Face's imagefolder: image files, and a metadata.jsonl beside them."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.rows import Row, row_of
from semlens.augmentation.exports.writer import Writer

_CARD = """---
configs:
  - config_name: default
    data_files: ["metadata.jsonl", "images/*"]
    description: "{digest}"
---
Probes made by semlens.
"""


class SplitFolders(Writer):
    """An imagefolder for each split, named so that `datasets` finds it."""

    def _write(self, split: str, examples: Sequence[Example], files: Mapping[str, bytes]) -> None:
        place = self._place(split)
        self._save_all(files, place)
        self._add_lines(f"{place}metadata.jsonl", list(map(self._row, examples)))

    def _place(self, split: str) -> str:
        return f"{split}/"

    def _row(self, example: Example) -> Row:
        return row_of(example)


class Imagefolder(SplitFolders):
    def _place(self, split: str) -> str:
        return "" if list(self._splits) == ["train"] else super()._place(split)

    def _finish(self, splits: Sequence[str]) -> None:
        if self._place("train"):
            return
        self._stream("metadata.jsonl").flush()
        # `datasets` picks its loader by the commonest suffix, and in a draw would read the manifest as the data.
        # Only then is there a card, since its cache tells folders with cards apart by nothing but the card.
        pictures = sorted(islice(self._folder.glob("images/*"), 10))
        if pictures and len({path.suffix for path in pictures}) == len(pictures):
            digest = hashlib.sha256(b"".join(map(Path.read_bytes, [self._folder / "metadata.jsonl", *pictures])))
            self._save("README.md", _CARD.format(digest=digest.hexdigest()).encode())
