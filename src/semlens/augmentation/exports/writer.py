"""What the writers share: files that grow by one image's rows at a time."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import msgspec

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.rows import Row


class Writer(ABC):
    """`left_out` counts the rows that the format cannot hold, by reason. A split with no rows gets no files."""

    def __init__(self, folder: Path, splits: Sequence[str]) -> None:
        self.left_out = Counter[str]()
        self._folder, self._splits = folder, splits
        self._rows = Counter[str]()
        self._streams: dict[str, BinaryIO] = {}
        self._opened, self._closed = ExitStack(), False
        self._encoder = msgspec.json.Encoder()

    def add(self, examples: Sequence[Example], files: Mapping[str, bytes]) -> None:
        """One image's rows, all in one split, and the bytes of each `file_name` among them."""
        if kept := self._held(examples):
            self._write(kept[0].split, kept, {example.file_name: files[example.file_name] for example in kept})
            self._rows[kept[0].split] += len(kept)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with self._opened:
                self._finish([split for split in self._splits if self._rows[split]])

    def _held(self, examples: Sequence[Example]) -> Sequence[Example]:
        return examples

    @abstractmethod
    def _write(self, split: str, examples: Sequence[Example], files: Mapping[str, bytes]) -> None: ...

    def _finish(self, splits: Sequence[str]) -> None:  # noqa: B027 (most formats have nothing to add)
        """`splits` are those that have rows."""

    def _save(self, name: str, data: bytes) -> None:
        with self._create(name) as file:
            file.write(data)

    def _save_all(self, files: Mapping[str, bytes], place: str = "") -> None:
        for name, data in files.items():
            self._save(place + name, data)

    def _stream(self, name: str) -> BinaryIO:
        if name not in self._streams:
            self._streams[name] = self._opened.enter_context(self._create(name))
        return self._streams[name]

    def _add_lines(self, name: str, rows: Sequence[Row]) -> None:
        self._stream(name).write(self._encoder.encode_lines(rows))

    def _add_items(self, name: str, rows: Sequence[Row], opening: bytes = b"[") -> None:
        """To a JSON list, which `_finish` must end."""
        before = b",\n" if name in self._streams else opening + b"\n"
        self._stream(name).write(before + b",\n".join(map(self._encoder.encode, rows)))

    def _create(self, name: str) -> BinaryIO:
        path = self._folder / name
        try:
            return path.open("wb")
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            return path.open("wb")
