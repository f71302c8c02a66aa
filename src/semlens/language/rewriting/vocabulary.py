"""The lists and tables of `data/rewriting.toml`, and what WordNet says a noun names."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from semlens.language.lexicon import lexicon
from semlens.language.nouns import noun


@cache
def data(name: str = "rewriting") -> dict[str, Any]:
    return tomllib.loads(files("semlens.language").joinpath(f"data/{name}.toml").read_text("utf-8"))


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
    """Whether the commonest sense of a noun is a "person", an "animal" or neither."""
    lemma = noun(word).lemma
    if lemma == "animal" or lemma in among("persons"):
        return "animal" if lemma == "animal" else "person"
    if lemma in among("lifeless") or not (senses := lexicon().words.get(lemma)):
        return None
    field = lexicon().fields[senses[0]]
    return field if field in ("person", "animal") else None
