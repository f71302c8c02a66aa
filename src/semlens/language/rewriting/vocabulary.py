"""The lists and tables of `data/rewriting.toml`, and what WordNet says a noun names."""

from functools import cache, lru_cache
from typing import Any

from semlens.language.data_files import toml
from semlens.language.lexicon import lexicon
from semlens.language.nouns import noun


def data() -> dict[str, Any]:
    return toml("rewriting")


@cache
def among(*names: str) -> frozenset[str]:
    """The words of the named lists together."""
    lists = (data()["lists"][name] for name in names)
    return frozenset(word for words in lists for word in (words.split() if isinstance(words, str) else words))


@cache
def table(name: str) -> dict[str, str]:
    return dict(data()[name])


@lru_cache(maxsize=65536)
def being(word: str) -> str | None:
    """Whether a noun clearly names a "person", an "animal" or neither."""
    lemma, fields = noun(word).lemma, fields_of(word)
    if lemma in among("persons", "male", "female"):
        return "person"
    if lemma in among("lifeless") or not fields:
        return None
    if fields[0] == "animal" or lemma in among("animals"):
        return "animal"
    return "person" if set(fields) == {"person"} else None


def fields_of(word: str) -> list[str]:
    """WordNet's broad class for each visible sense of a noun, commonest first."""
    return [lexicon().fields[sense] for sense in lexicon().words.get(noun(word).lemma, ())]
