"""What is prepared for training, kept on disk so that memory stays flat and a killed run need not prepare it again."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import safetensors.torch

from semlens.core import RunError
from semlens.models.learning import Features
from semlens.runtime import replacing

# All of it can be made again, so a new format just takes a new folder.
_FOLDER = "prepared-1"


class Shelf:
    def __init__(self, work: Path) -> None:
        self._folder = work / _FOLDER

    def has(self, name: str) -> bool:
        return (self._folder / name).exists()

    def put(self, name: str, value: object) -> None:
        self._write(name, msgspec.msgpack.encode(value))

    def get[T](self, name: str, kind: type[T]) -> T:
        return self._read(name, lambda data: msgspec.msgpack.decode(data, type=kind))

    def put_features(self, name: str, features: Features) -> None:
        self._write(name, safetensors.torch.save(features))

    def features(self, name: str) -> Features:
        return self._read(name, safetensors.torch.load)

    def _read[T](self, name: str, decode: Callable[[bytes], T]) -> T:
        try:
            return decode((path := self._folder / name).read_bytes())
        except (FileNotFoundError, msgspec.DecodeError, safetensors.SafetensorError) as error:
            raise RunError(f"{path} is missing or damaged. Remove {self._folder}, and run this again.") from error

    def _write(self, name: str, data: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with replacing(self._folder / name) as file:
            file.write(data)
