"""The files in the `data/` of this package, or of another."""

import gzip
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec


@cache
def toml(name: str, package: str = "semlens.language") -> dict[str, Any]:
    return tomllib.loads(_read(f"{name}.toml", package).decode())


def packed[T](name: str, layout: type[T]) -> T:
    return msgspec.json.decode(gzip.decompress(_read(f"{name}.json.gz")), type=layout)


def _read(name: str, package: str = "semlens.language") -> bytes:
    return files(package).joinpath("data", name).read_bytes()
