"""The lists in `data/things.toml`."""

from functools import cache

from semlens.language import Noun
from semlens.language.data_files import toml
from semlens.language.nouns import noun_list


@cache
def things(kind: str) -> frozenset[Noun]:
    return frozenset(noun_list(toml("things", "semlens.probes.editing")[kind]))
