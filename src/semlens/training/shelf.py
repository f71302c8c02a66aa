"""What is prepared for training, kept on disk so that memory stays flat and a killed run need not prepare it again."""

from pathlib import Path

import msgspec
import safetensors.torch

from semlens.models.learning import Features
from semlens.runtime import replacing

# All of it can be made again, so a new format just takes a new folder.
_FOLDER = "prepared-1"


class Shelf:
    def __init__(self, work: Path) -> None:
        self._folder = work / _FOLDER
        self._folder.mkdir(parents=True, exist_ok=True)

    def has(self, name: str) -> bool:
        return (self._folder / name).exists()

    def put(self, name: str, value: object) -> None:
        self._write(name, msgspec.msgpack.encode(value))

    def get[T](self, name: str, kind: type[T]) -> T:
        return msgspec.msgpack.decode((self._folder / name).read_bytes(), type=kind)

    def put_features(self, name: str, features: Features) -> None:
        self._write(name, safetensors.torch.save(features))

    def features(self, name: str) -> Features:
        return safetensors.torch.load((self._folder / name).read_bytes())

    def _write(self, name: str, data: bytes) -> None:
        with replacing(self._folder / name) as file:
            file.write(data)
