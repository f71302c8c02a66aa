"""The lists in `things.toml`."""

import tomllib
from functools import cache
from importlib.resources import files

from semlens.language import Noun, noun


@cache
def things(kind: str) -> frozenset[Noun]:
    lists = tomllib.loads(files("semlens.probes.editing").joinpath("things.toml").read_text("utf-8"))
    return frozenset(noun(name.strip()) for name in lists[kind].split(","))
