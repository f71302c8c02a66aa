"""Whether an image's captions speak of a thing, by any of its names."""

import re
from functools import lru_cache

from semlens.knowledge import everyday
from semlens.language import Noun
from semlens.language.rewriting.inflection import plural


def speaks_of(captions: tuple[str, ...], name: Noun, several: bool = False) -> bool:
    """With `several`, only a plural counts. A name of two words is also known by its last: "the bear", "mice"."""
    return bool(captions) and _names(name, several).search(" ".join(captions).lower()) is not None


@lru_cache(maxsize=1 << 14)
def _names(name: Noun, several: bool) -> re.Pattern[str]:
    categories, own = everyday().category, everyday().category_of(name)
    lemmas = {name.lemma, own.lemma, *(kind.lemma for kind, category in categories.items() if category == own)}
    lemmas.add(own.lemma.rpartition(" ")[2])
    plurals = {head + space + plural(last) for head, space, last in (lemma.rpartition(" ") for lemma in lemmas)}
    plurals |= {"people", "persons"} if own.lemma == "person" else set()
    forms = plurals - (lemmas - {"people"}) if several else plurals | lemmas
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(forms))) or '(?!)'})\b")
