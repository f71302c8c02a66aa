"""What a caption says: its concepts, which of them it denies, how many of each thing, and who does what to whom."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import inf
from typing import Any, Literal, NamedTuple

from semlens.captions.tokenising import tokens
from semlens.language import lexicon, noun
from semlens.language.data_files import toml
from semlens.language.rewriting import vocabulary
from semlens.language.rewriting.tagging import states
from semlens.language.words import verb_base

_NOUNS, _VERBS, _MODIFIERS = ("N", "NS"), ("V", "BASE", "VS", "VG", "VN"), ("MOD", "AMOD")
_INSIDE_A_PHRASE = (*_MODIFIERS, "JOIN", "AJOIN", "DET", "A", "NUM")


class Count(NamedTuple):
    """One that is not `stated` follows from "a" or a plural. "All" and its like have no bounds."""

    words: str
    least: float = inf
    most: float = inf
    stated: bool = True


@dataclass(slots=True, eq=False)
class Concept:
    """`about` is the lemma of the thing that a trait or an action belongs to."""

    word: str
    lemma: str
    kind: Literal["thing", "action", "trait"]
    denied: bool = False
    count: Count | None = None
    about: str = ""

    def __str__(self) -> str:
        return f"{'no' if self.kind == 'thing' else 'not'} {self.word}" if self.denied else self.word


class Link(NamedTuple):
    first: str
    name: str
    second: str
    words: str


@dataclass(slots=True)
class Reading:
    """`parts` are what "and" joins, in whatever order."""

    parts: frozenset[str]
    concepts: list[Concept] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def data() -> dict[str, Any]:
    return toml("lens", "semlens.captions")


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(data()["lists"][name].split())


def read(caption: str) -> Reading:
    """
    >>> [(str(c), c.count and c.count.least) for c in read("At least two dogs are not sleeping.").concepts]
    [('dogs', 2), ('not sleeping', None)]
    """
    text = _phrases().sub(lambda match: data()["phrases"][match[0]], " ".join(tokens(caption)))
    words, counts = _counted(text)
    tags, reading = states(words) if words else (), Reading(frozenset(text.split(" and ")))
    things, waiting, between = list[Concept](), list[Concept](), list[tuple[str, str]]()
    denied, is_placed, count = False, False, None
    for place, (word, tag) in enumerate(zip(words, tags, strict=True)):
        before_of = words[place + 1 : place + 2] == ["of"]
        if word in listed("denying"):
            denied = not denied or word == "nor"
        elif place in counts:
            count = counts[place]
        elif word in listed("universal"):
            count = Count(word)
        elif word in ("a", "an"):
            count = Count(word, 1, 1, False)
        elif before_of and noun(word).lemma in listed("framing"):
            count = count if count and count.stated else None
        elif word in listed("empty") or tag == "PREP" or not any(map(str.isalnum, word)):
            between += [(word, tag)] * (tag not in ("JOIN", "AJOIN"))
            count = count if tag in _INSIDE_A_PHRASE or word == "of" else None
        elif tag in _NOUNS and word not in ("left", "right"):
            thing = _thing(word, reading.concepts, waiting)
            thing.denied, thing.count = denied, count or (Count("", 2, inf, False) if tag == "NS" else None)
            for trait in waiting:
                trait.about = thing.lemma
            # In "riding down a street on a bike", it is the subject that is on the bike.
            for earlier in dict.fromkeys((*things[:1], *things[-1:] * (not is_placed))):
                reading.links += _links(earlier, between, thing)
            is_placed = any(tag == "PREP" for word, tag in between if word != "of")
            reading.concepts.append(thing)
            things.append(thing)
            waiting, between, denied, count = [], [], False, None
        else:
            about = things[0 if tag in _VERBS else -1].lemma if things else ""
            concept = Concept(word, _lemma(word, tag), "action" if tag in _VERBS else "trait", about=about)
            reading.concepts.append(concept)
            if tag in _MODIFIERS:
                waiting.append(concept)
            else:
                concept.denied, denied = denied, False
                between.append((word, tag))
    return reading


def _thing(word: str, concepts: list[Concept], waiting: list[Concept]) -> Concept:
    """It takes the word before it, if the two are one name."""
    lemma, first = noun(word).lemma, waiting[-1].word if waiting and concepts[-1] is waiting[-1] else ""
    if f"{first} {lemma}" in lexicon().words and first not in vocabulary.among("harmless"):
        del concepts[-1], waiting[-1]
        return Concept(f"{first} {word}", f"{first} {lemma}", "thing")
    return Concept(word, lemma, "thing")


@lru_cache(maxsize=1 << 16)
def _lemma(word: str, tag: str) -> str:
    is_verb = tag in ("VS", "VG") or (tag == "VN" and word != "left") or (tag in _MODIFIERS and word.endswith("ing"))
    return verb_base(word) or word if is_verb else word


def _links(first: Concept, between: list[tuple[str, str]], second: Concept) -> list[Link]:
    words, names = [word for word, _ in between], list[str]()
    if "and" in words[-2:] or "while" in words:
        return []
    for place, (word, tag) in enumerate(between):
        if tag in _VERBS and word not in listed("empty") and (lemma := _lemma(word, tag)) not in listed("mutual"):
            names.append("-" * (tag == "VN" and "by" in words[place:]) + lemma)
        elif "than" in words[place + 1 : place + 2]:
            opposite = vocabulary.table("comparative_antonyms").get(word, word)
            names.append(word if word <= opposite else f"-{opposite}")
    names += [data()["links"][word] for word in words if word in data()["links"]][-1:]
    said = " ".join([first.word, *(word for word in words if word != "the"), second.word])
    ends = {False: (first.lemma, second.lemma), True: (second.lemma, first.lemma)}
    return [Link(a, name.removeprefix("-"), b, said) for name in names for a, b in [ends[name.startswith("-")]]]


def _counted(text: str) -> tuple[list[str], dict[int, Count]]:
    """The words, with one in place of each number and its bounds, and what those allow, by place."""
    words, counts, done = list[str](), dict[int, Count](), 0
    for match in _numbers().finditer(text):
        before, numeral, after = match.groups()
        number = int(numeral) if numeral.isdigit() else _numerals()[numeral]
        down, up = data()["bounds"]["before"].get(before) or data()["bounds"]["after"].get(after) or (0, 0)
        words += text[done : match.start()].split()
        counts[len(words)], done = Count(match[0], max(number + down, 0), number + up), match.end()
        words.append("one" if number == 1 else "two")
    return words + text[done:].split(), counts


@cache
def _numerals() -> dict[str, int]:
    """Up to 99, the longest first."""
    small = vocabulary.data()["lists"]["numerals"].split()
    tens = {word: 10 * place for place, word in enumerate(data()["lists"]["tens"].split(), 2)}
    joined = {f"{ten}{gap}{small[n]}": value + n for ten, value in tens.items() for gap in " -" for n in range(1, 10)}
    return joined | tens | {word: value for value, word in enumerate(small)}


@cache
def _numbers() -> re.Pattern[str]:
    before, after = ("|".join(data()["bounds"][side]) for side in ("before", "after"))
    return re.compile(rf"(?<!\S)(?:({before}) )?([0-9]{{1,6}}|{'|'.join(_numerals())})(?: ({after}))?(?!\S)")


@cache
def _phrases() -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(sorted(data()['phrases'], key=len, reverse=True))})(?!\S)")
