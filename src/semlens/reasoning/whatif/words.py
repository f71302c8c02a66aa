"""The tables of `data/words.toml`."""

import unicodedata
from functools import cache, lru_cache
from itertools import product

from semlens.language.data_files import toml


def _split(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


@cache
def listed(name: str) -> tuple[str, ...]:
    return _split(toml("words", __package__)[name])


@cache
def table(name: str) -> dict[str, tuple[str, ...]]:
    rows = {key: _split(text) for key, text in toml("words", __package__)[name].items()}
    if name == "RELATION":
        for side in ("left", "right"):
            parts = ("", "to", "on", "at", "towards"), ("", "the"), (side,), ("", "side", "hand side"), ("of",)
            rows[side] += tuple(" ".join(filter(None, phrase)) for phrase in product(*parts))
    return rows


@cache
def meanings(name: str) -> dict[str, str]:
    return {phrase: key for key, phrases in table(name).items() for phrase in phrases}


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().strip(" .").replace("_", " ").replace("-", " ").split())


def adjective(text: str) -> str:
    return meanings("synonyms").get(plain(text), plain(text))


@lru_cache(maxsize=1024)
def block_value(text: str) -> str:
    """
    >>> [block_value(own) for own in ("Grey", "big", "shiny", "ball")]
    ['gray', 'large', 'metal', 'sphere']
    """
    return (meanings("block_adjectives") | meanings("block_nouns")).get(adjective(text), adjective(text))


def kind_of(value: str) -> str:
    """
    >>> kind_of("dark brown"), kind_of("large"), kind_of("sliced")
    ('color', 'size', 'trait')
    """
    return meanings("adjectives").get(value.removesuffix(" colored").rpartition(" ")[2], "trait")


def relation(text: str, without_verb: bool = False) -> str:
    known, own = meanings("RELATION"), plain(text)
    verb, _, rest = own.partition(" ")
    # "Pulled by" is not "by".
    if without_verb and own not in known and rest in known and (rest != "by" or verb.endswith("ing")):
        return known[rest]
    return known.get(own, own)


def is_of_place(text: str) -> bool:
    return relation(text, without_verb=True) in table("RELATION")
