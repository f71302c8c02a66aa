"""Which names are so close that the presence of one leaves the absence of the other in doubt."""

import re
from functools import lru_cache
from typing import NamedTuple

from semlens.knowledge.everyday import everyday
from semlens.language import Noun, lexicon

_BETWEEN_WORDS = re.compile(r"\W+")


class _Meaning(NamedTuple):
    senses: set[int]
    ancestry: set[int]
    parts: set[int]


@lru_cache(maxsize=1 << 17)
def related(first: Noun, second: Noun) -> bool:
    """Whether two names are synonyms or lookalikes, or one is a kind or a part of the other."""
    one, other = (f" {_BETWEEN_WORDS.sub(' ', name.lemma)} " for name in (first, second))
    if one in other or other in one:
        return True
    if any(first in group and second in group for group in everyday().lookalikes):
        return True
    a, b = _meaning(first), _meaning(second)
    return bool(a.senses & (b.ancestry | b.parts) or b.senses & (a.ancestry | a.parts))


@lru_cache(maxsize=1 << 14)
def _meaning(name: Noun) -> _Meaning:
    known = lexicon()
    listed = known.senses(name.lemma)
    # "Cat", "cow" and "bear" are all slang for people, which no label means.
    senses = {*listed[:1], *(sense for sense in listed if known.fields[sense] != "person")}
    ancestry = set().union(*map(known.ancestry, senses))
    # Parts are inherited, so a bus has a wheel. Those of the topmost kinds ("part", "section") say nothing.
    parts = {part for kind in ancestry if known.fields[kind] != "top" for part in known.parts[kind]}
    return _Meaning(senses, ancestry, parts | {inner for part in parts for inner in known.parts[part]})
