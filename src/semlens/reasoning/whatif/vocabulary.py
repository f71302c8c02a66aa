"""From words to the grammar's symbols. Nouns, adjectives and relations come from the scene."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process

from semlens.core import InputError
from semlens.formats.clevr import BLOCK_VALUES
from semlens.language import lexicon, noun
from semlens.reasoning.whatif import words
from semlens.reasoning.whatif.parsing import keywords
from semlens.reasoning.whatif.world import World

_WORD = re.compile(r"\w+(?:'\w+)?|[^\w\s\"'()`\u201c\u201d\u2018-]")
_LONGEST = 6


class Symbol(NamedTuple):
    """`said` is the text that it stands for."""

    name: str
    value: Any = None
    said: str = ""


class Head(NamedTuple):
    """A noun's value: a `kind` of None means any thing. An `adjective` too, such as "orange", needs an article."""

    kind: str | None
    value: str
    plural: bool
    adjective: bool = False


type Reading = tuple[Symbol, ...]
type Entries = dict[str, list[Reading]]


class Vocabulary:
    def __init__(self, world: World) -> None:
        self._world, self._own = world, _block_entries(_unusual(world)) if world.blocks else _photo_entries(world)

    def choices(self, sentence: str) -> list[list[Reading]]:
        """The readings of each stretch of words. The longest known phrase is taken."""
        typed = _WORD.findall(sentence.replace("\u2019", "'"))
        lower, found, start = [word.lower() for word in typed], [], 0
        while start < len(typed):
            phrases = [" ".join(lower[start:end]) for end in range(min(start + _LONGEST, len(typed)), start, -1)]
            phrase, readings = next(self._known(phrases), None) or self._unlisted(phrases, typed[start:])
            found.append([tuple(symbol._replace(said=phrase) for symbol in own) for own in readings])
            start += len(phrase.split())
        return found

    def _known(self, phrases: list[str]) -> Iterator[tuple[str, list[Reading]]]:
        for phrase in phrases:
            if readings := _fixed_entries().get(phrase, []) + self._own.get(phrase, []):
                yield phrase, list(dict.fromkeys(readings))

    def _unlisted(self, phrases: list[str], typed: list[str]) -> tuple[str, list[Reading]]:
        word = phrases[-1]
        if word.isdecimal() and len(word) < 10:
            return word, [(Symbol("NUMBER", int(word)),)]
        if typed[0].istitle() and any(own in _verb_forms() and not own.endswith("ing") for own in typed[1:2]):
            return word, [(Symbol("someone"),)]
        if not self._world.blocks:
            for phrase in phrases:
                if (name := noun(phrase)).lemma in lexicon().words:
                    return phrase, [(Symbol("NOUN", Head("name", name.lemma, name.number == "plural")),)]
        close = process.extractOne(word, [*self._own, *_fixed_entries()], score_cutoff=86, scorer=fuzz.ratio)
        names = sorted({name for thing in self._world.things for name in thing.said("name") or thing.said("shape")})
        hint = f"Did you mean {close[0]!r}?" if close else f"Its things are: {', '.join(names[:40]) or 'nothing'}."
        raise InputError(f"The word {typed[0]!r:.40} is neither in the scene nor in the grammar. {hint}")


def _enter(entries: Entries, phrases: Iterable[str], *reading: Symbol) -> None:
    for phrase in phrases:
        entries.setdefault(phrase, []).append(reading)


def _inflected(phrases: Iterable[str]) -> Iterator[str]:
    """More forms than English has, which does no harm."""
    for phrase in phrases:
        verb, space, rest = phrase.partition(" ")
        stems = verb, verb.removesuffix("e"), verb + verb[-1], re.sub("y$", "i", verb)
        forms = {verb, verb + "s", *(stem + ending for stem, ending in product(stems, ("es", "ed", "ing")))}
        yield from (form + space + rest for form in sorted(forms))


@cache
def _verb_forms() -> set[str]:
    stems = [*words.meanings("verbs"), *words.meanings("RESIZE")]
    return {form.split()[0] for form in _inflected(stems)}


@cache
def _fixed_entries() -> Entries:
    entries: Entries = {word: [(Symbol(word),)] for word in keywords()}
    for symbols, phrases in words.table("symbols").items():
        _enter(entries, phrases, *map(Symbol, symbols.split()))
    for symbol, phrases in words.table("verbs").items():
        _enter(entries, _inflected(phrases), Symbol(symbol))
    for name in ("RESIZE", "KIND", "HOW", "BOUND", "LARGER", "EXTREME", "RELATION"):
        for value, phrases in words.table(name).items():
            _enter(entries, _inflected(phrases) if name == "RESIZE" else phrases, Symbol(name, value))
    for number, word in enumerate(words.listed("numbers")):
        _enter(entries, [word], Symbol("NUMBER", number))
    for word, plural in product(words.listed("things"), (False, True)):
        _enter(entries, [word + "s" * plural], Symbol("NOUN", Head(None, "thing", plural)))
    for start, symbol in (("every", "all"), ("any", "any"), ("some", "any"), ("no", "no")):
        anything = Symbol("NOUN", Head(None, "thing", False))
        _enter(entries, [f"{start}thing"], Symbol(symbol), anything)
        _enter(entries, [f"{start}thing else"], Symbol(symbol), Symbol("other"), anything)
    _enter(entries, words.listed("idle"))
    _enter(entries, map(" ".join, product(words.listed("around"), ("the", "this"), words.listed("scenes"))))
    return entries


def _enter_adjectives(entries: Entries, kinds: dict[str, str], *tables: str) -> None:
    for value, kind in kinds.items():
        synonyms = (phrase for name in tables for phrase in words.table(name).get(value, ()))
        # "Cube" is a noun, and only "cubic" an adjective.
        own = [] if value in words.table("block_nouns") and len(tables) > 1 else [value]
        _enter(entries, [*own, *synonyms], Symbol("ADJECTIVE", (kind, value)))


def _unusual(world: World) -> frozenset[tuple[str, str]]:
    """A scene in CLEVR's layout may have pink things, or cones."""
    own = ((kind, value) for thing in world.things for kind in BLOCK_VALUES for value in thing.said(kind))
    return frozenset((kind, value) for kind, value in own if value not in BLOCK_VALUES[kind])


@lru_cache(maxsize=64)
def _block_entries(unusual: frozenset[tuple[str, str]]) -> Entries:
    entries: Entries = {}
    shapes = words.meanings("block_nouns") | {value: value for kind, value in unusual if kind == "shape"}
    kinds = {value: kind for kind, values in BLOCK_VALUES.items() for value in values}
    kinds |= {value: kind for kind, value in sorted(unusual) if kind != "shape"}
    _enter_adjectives(entries, kinds, "synonyms", "block_adjectives")
    for (word, shape), plural in product(shapes.items(), (False, True)):
        _enter(entries, [word + "s" * plural], Symbol("NOUN", Head("shape", shape, plural)))
    return entries


def _photo_entries(world: World) -> Entries:
    entries: Entries = {}
    own = {value: kind for thing in world.things for kind in world.kinds[1:] for value in thing.said(kind)}
    _enter_adjectives(entries, kinds := words.meanings("adjectives") | own, "synonyms")
    names = {name for thing in world.things for name in thing.said("name")}
    for name in map(noun, sorted({*names, *(world.searched or ()), *words.listed("also_nouns")})):
        text, lemma = words.plain(name.text), words.plain(name.lemma)
        plurals = {lemma + "s", lemma + "es", re.sub("y$", "ies", lemma)} - {lemma}
        _enter(entries, plurals | ({text} if name.number == "plural" else set()), _noun(name.lemma, True))
        if name.number != "plural" or text != lemma:
            _enter(entries, [lemma], _noun(name.lemma, False, lemma in kinds))
    for relation in sorted({edge[1] for edge in world.edges or ()}):
        _enter(entries, [relation], Symbol("RELATION", relation))
    return entries


def _noun(lemma: str, plural: bool, adjective: bool = False) -> Symbol:
    return Symbol("NOUN", Head("name", lemma, plural, adjective))
