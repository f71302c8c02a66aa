"""The files in `data/`."""

import gzip
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


@cache
def toml(name: str) -> dict[str, Any]:
    return tomllib.loads(_read(f"{name}.toml").decode())


def packed(name: str, layout: type[T]) -> T:
    return msgspec.json.decode(gzip.decompress(_read(f"{name}.json.gz")), type=layout)


def _read(name: str) -> bytes:
    return files("semlens.language").joinpath("data", name).read_bytes()
