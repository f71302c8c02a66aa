"""From a label such as "skis", "Broccoli" or "fire_hydrant" to a noun that can stand in a sentence."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Literal

from semlens.language.data_files import toml
from semlens.language.lexicon import lexicon

Number = Literal["singular", "plural", "mass"]

_AFTER_HEAD = re.compile(r" (?:of|with|without|on|in|at|for|under|near|wearing|holding|riding|carrying) | \(")
_CAMEL_CASE = re.compile(r"\b(?:[A-Z][a-z]{2,}){2,}\b")
PLURAL_ENDINGS = (("s", ""), ("ies", "y"), ("es", ""), ("men", "man"))
_VOWEL_SOUND = re.compile(
    r"(?!e[uw]|onc?e\b|u[bcfkrstv][aeiou]|uni(?![dmn])|unani|ukr|u-)[aeiou]|h(?:our|eir|onest|ono)|[fhlmnrsx]-"
    r"|x[^aeiouy]|8|1[18](?!\d)"
)


@dataclass(frozen=True, slots=True)
class Noun:
    """`lemma` is the singular in lower case. Two spellings of one thing ("Dogs", "dog") are equal."""

    lemma: str
    text: str = field(compare=False)
    number: Number = field(compare=False)
    article: str = field(default="", compare=False)

    @property
    def be(self) -> str:
        return "are" if self.number == "plural" else "is"

    @property
    def indefinite(self) -> str:
        """As in "a dog", "an apple", "skis" and "broccoli"."""
        return f"{self.article} {self.text}" if self.article else self.text


@lru_cache(maxsize=65536)
def noun(label: str) -> Noun:
    """Read a label. A leading "a", "an" or "some" settles the number where the guess would be wrong.

    >>> [noun(label).indefinite for label in ("Umbrella", "skis", "broccoli", "suv", "some rebar")]
    ['an umbrella', 'skis', 'broccoli', 'an SUV', 'rebar']
    """
    words = _CAMEL_CASE.sub(_spaced, unicodedata.normalize("NFC", label).replace("_", " ")).split()
    given = words.pop(0).lower() if len(words) > 1 and words[0].lower() in ("a", "an", "some", "the") else ""
    shouted = len(words) > 1 and label.isupper()
    text = " ".join(_cased(word, shouted) for word in words)
    phrase = _AFTER_HEAD.split(text.lower())[0]
    *modifiers, head = phrase.split() or [""]
    singular = None if given in ("a", "an") else _singular(head)
    if singular is not None:
        return Noun(" ".join([*modifiers, singular]) + text.lower()[len(phrase) :], text, "plural")
    if given == "some" or (given not in ("a", "an") and _is_mass(phrase, head)):
        return Noun(text.lower(), text, "mass")
    return Noun(text.lower(), text, "singular", given if given in ("a", "an") else _article(text))


def noun_list(names: str) -> list[Noun]:
    """Names separated by commas, as the data files have them."""
    return [noun(name.strip()) for name in names.split(",")]


@cache
def _facts() -> dict[str, Any]:
    return {name: set(value.split()) if isinstance(value, str) else value for name, value in toml("nouns").items()}


def _spaced(match: re.Match[str]) -> str:
    """As "Traffic Cone" for "TrafficCone". A name that does not end in a known thing stays whole."""
    *_, last = parts = re.findall("[A-Z][a-z]+", match[0])
    return " ".join(parts) if (_singular(last.lower()) or last.lower()) in lexicon().words else match[0]


def _cased(word: str, shouted: bool) -> str:
    lower = word.lower()
    for stem, ending in ((lower, ""), (lower[:-1], "s")):
        if stem in _facts()["acronyms"] and stem + ending == lower:
            return stem.upper() + ending
    if word.isupper() and not shouted:
        is_word = len(word) > 1 and re.search("[aeiouy]", lower) and (_singular(lower) or lower) in lexicon().words
        return lower if is_word or len(word) > 4 else word
    return lower if shouted or word.istitle() else word


def _singular(word: str) -> str | None:
    """The singular of a plural word, and None for any other word."""
    facts, known = _facts(), lexicon()
    if word in facts["mass"] or word in facts["singular"] or word.endswith("ss"):
        return None
    if word in facts["plural_only"]:
        return word
    if word in facts["irregular"]:
        return str(facts["irregular"][word])
    for ending, replacement in PLURAL_ENDINGS:
        if word.endswith(ending) and (stem := word.removesuffix(ending) + replacement) in known.words:
            return stem
    if word in known.plurals:
        return known.plurals[word]
    if word.endswith(("sses", "shes", "xes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("us", "is")) and len(word) > 2 else None


def _is_mass(phrase: str, head: str) -> bool:
    facts, known = _facts(), lexicon()
    if head in facts["mass"] or head in facts["countable"]:
        return head in facts["mass"]
    if not (senses := known.senses(phrase)):
        return False
    sense = senses[0]
    if known.fields[sense] == "substance" and any(known.fields[other] == "animal" for other in senses):
        return False  # "Raccoon" is first a fur.
    if known.fields[sense] in ("plant", "person"):  # "Garlic" is first a plant, and "macaroni" a dandy.
        sense = next((other for other in senses if known.fields[other] == "food"), sense)
    return known.fields[sense] == "substance" or _is_kind_of_mass(sense)


@lru_cache(maxsize=65536)
def _is_kind_of_mass(sense: int) -> bool:
    return sense in _mass_kinds() or any(map(_is_kind_of_mass, lexicon().kinds[sense]))


@cache
def _mass_kinds() -> set[int]:
    known = lexicon()
    senses = {name: known.words[name] for name in _facts()["mass_kinds"]}
    return {next((s for s in all_ if known.fields[s] == "food"), all_[0]) for all_ in senses.values()}


def _article(text: str) -> str:
    first = re.split(r"[ -]", text)[0]
    spelled = first.isupper() and first.lower() not in _facts()["spoken_acronyms"]
    if spelled and first[0].isalpha():
        return "an" if first[0] in "AEFHILMNORSX" else "a"
    return "an" if _VOWEL_SOUND.match(unicodedata.normalize("NFD", text.lower())) else "a"
