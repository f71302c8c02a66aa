"""Plurals and verb forms."""

import re
from functools import lru_cache

from semlens.language.nouns import noun
from semlens.language.rewriting.vocabulary import table
from semlens.language.words import is_known, third_person, verb_base


def plural(singular: str) -> str:
    """
    >>> [plural(name) for name in ("puppy", "bus", "photo", "wolf", "mobile phone")]
    ['puppies', 'buses', 'photos', 'wolves', 'mobile phones']
    """
    return table("plurals").get(singular) or (singular + "s" if singular.endswith("o") else third_person(singular))


def in_number(word: str, many: bool) -> str | None:
    """A countable noun in the singular or the plural; None if it has no such form."""
    read = noun(word)
    if read.number == "mass" or (read.number == "plural" and read.lemma == word) or not is_known(read.lemma):
        return None
    return plural(read.lemma) if many else read.lemma


def conjugated(verb: str, state: str) -> str:
    """
    >>> [conjugated("move", state) for state in ("V", "VS", "VG")]
    ['move', 'moves', 'moving']
    """
    if state == "VG":
        return table("gerunds").get(verb) or re.sub("(?<=[^e])e$", "", verb) + "ing"
    return third_person(verb) if state == "VS" else verb


@lru_cache(maxsize=65536)
def infinitive(word: str, state: str) -> str:
    return word if state in ("V", "BASE") else "have" if word == "has" else verb_base(word)


def agreeing(verb: str, state: str, many: bool) -> str:
    """A finite verb, for a subject in the singular or the plural."""
    if state == "BE":
        return (("was", "were") if verb in ("was", "were") else ("is", "are"))[many]
    return conjugated(infinitive(verb, state), "V" if many else "VS")
