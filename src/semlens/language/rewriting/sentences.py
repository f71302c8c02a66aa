"""A statement as tagged words and noun phrases, and the edits that turn it into another."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import msgspec

from semlens.language.data_files import toml
from semlens.language.nouns import noun
from semlens.language.rewriting.relations import Relation
from semlens.language.rewriting.tagging import states
from semlens.language.rewriting.vocabulary import among, table
from semlens.language.words import Words, is_known, join_words, split_words, tags

FINITE = frozenset(["BE", "AUX", "V", "VS"])
_MAX_CHARACTERS = 400
_PLAIN = re.compile(r"([A-Za-z0-9][A-Za-z0-9 ,'&/-]*(?<![ ,]))[ ,]*([.!]?)")
_INTRICATE = re.compile(r"['&/]|,\d")
_LETTERS = dict(zip(["DET", "A", "NUM", "MOD", "AMOD", "JOIN", "AJOIN", "N", "NS", "PRON"], "dddmmjjnnp", strict=True))
_PHRASE = re.compile("(d*)[mj]*n|(d+)|p")


class Phrase(NamedTuple):
    """A noun phrase up to its head. Its determiners end at `body`. `head` is empty if it has no noun."""

    start: int
    body: int
    end: int
    determiner: str
    head: str
    many: bool


class Change(NamedTuple):
    """`text` takes the place of the words from `start` up to `end`."""

    start: int
    end: int
    text: str


class Edit(NamedTuple):
    relation: Relation
    changes: tuple[Change, ...]


def edit(relation: Relation, *changes: Change) -> Edit:
    return Edit(relation, changes)


def put(at: int, text: str) -> Change:
    return Change(at, at + 1, text)


class Sentence(msgspec.Struct, frozen=True):
    """`words` have lost the capital that opens a sentence. `lower` and `states` end in three empty strings, so that
    a rule may look just past either end."""

    original: str
    stop: str
    words: Words
    lower: Words
    states: Words
    phrases: dict[int, Phrase]

    def __len__(self) -> int:
        return len(self.words)

    def text(self, start: int, end: int) -> str:
        return " ".join(self.words[start:end])

    def has(self, words: frozenset[str], start: int = 0, end: int | None = None) -> bool:
        return not words.isdisjoint(self.lower[start:end])

    def ending_at(self, end: int) -> Phrase | None:
        return next((phrase for phrase in self.phrases.values() if phrase.end == end), None)

    def changed(self, changes: Iterable[Change]) -> str:
        """With "a" or "an" to suit each new word."""
        words = list(self.words)
        for start, end, text in sorted(changes, reverse=True):
            words[start:end] = text.split()
            if 0 < start < len(words) and words[start - 1].lower() in ("a", "an"):
                words[start - 1] = noun(f"{words[start]} cup").article
        return join_words(words)

    def edited(self, changes: tuple[Change, ...]) -> str:
        """Changed, with the capitals and full stop of the original."""
        result = self.changed(changes) + self.stop
        if self.original.isupper():
            return result.upper()
        return result if self.original[0].islower() else result[0].upper() + result[1:]


def read_sentence(text: str) -> Sentence | None:
    """None for anything but one plain English statement or caption."""
    text = " ".join(text.replace("\u2019", "'").split())
    if len(text) > _MAX_CHARACTERS or not (plain := _PLAIN.fullmatch(text)):
        return None
    (first, *rest), lower = _split(plain[1].lower() if text.isupper() else plain[1])
    words = (first if _is_name(first, rest) else lower[0], *rest)
    if len(words) < 2 or 4 * sum(map(_is_unknown, lower)) > len(words) or not among("unreadable").isdisjoint(lower):
        return None
    if ("'" in text and any(word[0] == "'" for word in words)) or "BE" in tags(lower[0]) or lower[0] in among("asking"):
        return None
    found, padding = states(words), ("",) * 3
    return Sentence(text, plain[2], words, lower + padding, found + padding, _phrases(lower, found))


def _split(text: str) -> tuple[Sequence[str], Words]:
    """The words of `split_words`, as written and in lower case. Cutting at spaces is many times quicker."""
    if _INTRICATE.search(text):
        found = split_words(text)
        return found, tuple(map(str.lower, found))
    spaced, phrases = text.replace(",", " , "), _fixed_phrases()
    words, lower = spaced.split(), spaced.lower().split()
    for at in range(0 if phrases.keys().isdisjoint(pairwise(lower)) else len(lower)):
        for phrase in phrases.get(tuple(lower[at : at + 2]), ()):
            if lower[at : (end := at + len(phrase))] == phrase:
                words[at:end], lower[at:end] = [" ".join(words[at:end])], [" ".join(phrase)]
    return words, tuple(lower)


@cache
def _fixed_phrases() -> dict[Words, list[list[str]]]:
    """By their first two words, longest first."""
    phrases: dict[Words, list[list[str]]] = {}
    for phrase in sorted(map(str.split, chain(*toml("grammar")["phrases"].values())), key=len, reverse=True):
        phrases.setdefault(tuple(phrase[:2]), []).append(phrase)
    return phrases


def lacks_article(sentence: Sentence, phrase: Phrase) -> bool:
    """Whether a thing that can be counted has no "a" or "the", as in "man riding horse"."""
    owned = any("OWNER" in tags(word) for word in sentence.words[phrase.start : phrase.end])
    if phrase.determiner or phrase.many or owned or not phrase.head or sentence.lower[phrase.start - 1] == "of":
        return False
    return noun(phrase.head).number == "singular" and phrase.head not in among("uncounted")


def _is_name(first: str, rest: list[str]) -> bool:
    """Whether the first word keeps its capital in the middle of a sentence."""
    if first == "I" or ("NAME" in tags(first) and not first[1:].islower()):
        return True
    if "NAME" not in tags(first) or not rest:
        return False
    common = first.lower() in among("pictures") or first.lower() in table("noun_antonyms")
    bare = rest[0] in ("is", "was", "has") and noun(first).number == "singular" and not common
    return bare or rest[0].istitle() or _is_unknown(first.lower())


@lru_cache(maxsize=65536)
def _is_unknown(word: str) -> bool:
    return word.isalpha() and not is_known(word)


def _phrases(lower: Words, found: Words) -> dict[int, Phrase]:
    letters, phrases = "".join(map(_LETTERS.get, found, repeat(" "))), {}
    for match in _PHRASE.finditer(letters):
        start, end = match.span()
        body = start + len(match[1] or match[2] or "")
        head = lower[end - 1] if letters[end - 1] == "n" else ""
        if head == "one" and lower[end : end + 1] == ("of",):
            body, head = end, ""
        phrases[start] = Phrase(start, body, end, " ".join(lower[start:body]), head, found[end - 1] == "NS")
    return phrases
