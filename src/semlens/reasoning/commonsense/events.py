"""Who does what in a caption, and the story that joins that to its commonsense."""

import re
from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from semlens.formats.atomic import KINDS
from semlens.knowledge.kinds import is_kind
from semlens.knowledge.naming import naming
from semlens.language import noun
from semlens.language.data_files import toml
from semlens.language.rewriting.vocabulary import being, fields_of
from semlens.language.words import is_known, likeliest, tags, third_person, verb_base
from semlens.models.replies import sentences
from semlens.reasoning.describing.sentences import listing, sentence

NONE = "none"
_FRAMING = re.compile(
    r"(?i)^(?:there (?:is|are) |(?:the|this) (?:video|clip|image|picture|photo) (?:shows|depicts|is of) "
    r"|(?:an? )?(?:video|clip|image|picture|photo|close[ -]?up) of |(?:in|on|at) [\w ]{1,30}, )"
)
_BE = ("am", "is", "are", "was", "were")
_SEEN = ["can", "be", "seen"]
_NAMING = {"A", "THE", "NUM", "N", "NS", "ADJ", "COLOUR", "NAME", "OWNER"}


class Event(NamedTuple):
    """`subject` and `predicate` make a sentence. `doer` is the subject's noun, and empty if nobody is seen to act."""

    subject: str
    predicate: str
    doer: str = ""
    pronoun: str = "they"

    @property
    def deed(self) -> str:
        """The predicate as ATOMIC words it: "slices a tomato" for "is slicing a tomato"."""
        if not self.doer:
            return "shows " + re.sub(r" (?:is|are|was|were)\b", "", self.subject, count=1)
        first, *rest = self.predicate.split()
        if first in _BE and rest and "VG" in tags(rest[0]):
            first, *rest = rest
        fixed = "'" in first or first in ("can", "cannot", "will")
        return " ".join([first if fixed else "is" if first in _BE else third_person(base_form(first)), *rest])

    def during(self, seen: Event) -> Event:
        """With what its doer is seen to do, so that a knife is held for slicing."""
        same = self.doer == seen.doer or (self.doer in ("he", "she", "they") and bool(seen.doer))
        return seen._replace(predicate=f"{seen.predicate} and {self.deed}") if same and self.deed != seen.deed else self


def _listed(name: str) -> list[str]:
    return str(toml("words", __package__)[name]).split()


def event_of(caption: str) -> Event:
    """
    >>> event_of("A woman in a red dress singing on stage.")
    Event(subject='a woman in a red dress', predicate='is singing on stage', doer='woman', pronoun='she')
    >>> event_of("Two dogs play in the snow").deed
    'plays in the snow'
    """
    first = next(iter(sentences(" ".join(caption.split()))), caption).rstrip(".!")
    text = re.sub(r"(?i)^(s?he|they|we|i|you)['\u2019](s|re|m) ", _unshortened, _FRAMING.sub("", first) or first)
    words = (text.lower() if text.isupper() else text).split()
    lower = [word.lower().strip(",") or "," for word in words]
    names = list(takewhile(str.istitle, words[:3]))
    named = bool(names) and (lower[0] in _listed("names") or not is_known(lower[0])) and len(words) > len(names)
    if words and not named and words[0] != "I":
        words[0] = words[0].lower()
    if (head := len(names) - 1 if named and not _is_doer(lower[0]) else _head(lower)) is None:
        return Event(" ".join(words), "")
    name = noun(lower[head])
    several = name.number == "plural" or "and" in lower[head : head + 2] or lower[head] in ("they", "we", "you")
    verb = next((at for at in range(head + 1, len(words)) if _is_verb(lower, at, head, several)), None)
    be = "are" if several else "is"
    if verb is None:
        subject, predicate = words[: head + 1], [be, *words[head + 1 :]] if words[head + 1 :] else _SEEN
        if "and" in lower[head : head + 2] or lower[head + 1 : head + 2] in (["with"], ["of"]):
            subject, predicate = words, _SEEN
    else:
        subject, predicate = words[:verb], [be] * ("VG" in tags(lower[verb])) + words[verb:]
    bare = lower[0] not in (*_listed("anyone"), "he", "she") and not {"A", "THE", "NUM", "OWNER"} & {*tags(lower[0])}
    if bare and not named and subject[0].islower() and (lower[0] in _listed("groups") or not several):
        subject = [noun(f"{subject[0]} dog").article, *subject]
    return Event(
        " ".join(subject).rstrip(","),
        " ".join(predicate),
        words[head] if named else lower[head],
        _pronoun(lower[head], several),
    )


def _unshortened(found: re.Match[str]) -> str:
    return f"{found[1]} { {'s': 'is', 're': 'are', 'm': 'am'}[found[2].lower()] } "


def _is_doer(word: str) -> bool:
    return word in (*_listed("groups"), *_listed("anyone"), "he", "she") or _is_alive(word) is not None


def _is_alive(word: str) -> str | None:
    """As a "person" or an "animal". A caption's subject is one more often than the word alone suggests."""
    if word in _listed("lifeless"):
        return None
    if not word.isalpha() or likeliest(word) not in ("N", "NS"):
        return None if likeliest(word) in ("ADJ", "COLOUR") else being(word)
    return being(word) or (
        "person" if is_kind(word, "person") else "animal" if "animal" in fields_of(word)[:2] else None
    )


def _head(words: list[str]) -> int | None:
    """The last doer in the noun phrase that the caption starts with."""
    start, text = 0, " ".join(words)
    for opening in toml("words", __package__)["openings"].split(", "):
        if found := re.match(rf"(?:\w+ ){{0,2}}{opening} ", text):
            start = found[0].count(" ")
    head = None
    for at, word in enumerate(words[start:], start):
        if at > start and (word in (*_BE, "has", "have") or {"A", "THE", "PREP"} & {*tags(word)}):
            break
        if _is_doer(word) and (head is None or likeliest(word) in ("N", "NS")):
            head = at
        elif head is not None or (at > 0 and not _NAMING & {*tags(word)} and "VG" not in tags(word)):
            break
    return None if head is not None and words[max(head - 1, 0) : head + 1] == ["hot", "dog"] else head


def _is_verb(words: list[str], at: int, head: int, several: bool) -> bool:
    classes, before = tags(word := words[at]), tags(words[at - 1])
    if word in (*_BE, "can", "can't", "cannot", "doesn't", "don't", "isn't", "aren't", "will", "won't"):
        return words[at - 1] not in ("who", "that", "which")
    if {"A", "THE", "NUM", "PREP", "OF", "WITH", "OWNER", "BE"} & {*before} or words[at - 1] in ("and", "his", "her"):
        return False
    if "VG" in classes:  # In "a man wearing a hat is cooking" the verb is still to come.
        return not any(later in _BE for later in words[at:]) and likeliest(words[at - 1]) != "ADJ"
    finite = {"VN", "V" if several else "VS"}
    return word in ("has", "have", "does") or (
        bool(finite & {*classes}) if at == head + 1 else likeliest(word) in finite - {"VN"}
    )


def _pronoun(doer: str, several: bool) -> str:
    name = noun(doer)
    if several or doer in (*_listed("groups"), *_listed("anyone")):
        return "they"
    if doer == "he" or name in naming().male:
        return "he"
    return "she" if doer == "she" or name in naming().female else "it" if _is_alive(doer) == "animal" else "they"


def base_form(word: str) -> str:
    if irregular := {"has": "have", "had": "have", "does": "do", "did": "do", "goes": "go"}.get(word):
        return irregular
    inflected = {"VS", "VN", "VG"} & {*tags(word)} and likeliest(word) != "V"
    return "be" if word in _BE else verb_base(word) if inflected else word


def is_verbal(phrase: str) -> bool:
    first = phrase.partition(" ")[0]
    return first in (*_BE, "be", "has", "have", "do", "does") or (
        is_known(first) and bool({"V", "VS", "VN"} & {*tags(first)})
    )


def story(event: Event, said: Mapping[str, str]) -> str:
    """
    >>> story(event_of("A man slices a tomato."), {"intention": "to eat", "effect": "gets cut", "attribute": "busy"})
    'Because he wants to eat, a man slices a tomato. He will get cut, and he is seen as busy.'
    """
    who, first = event.pronoun, said["effect"].partition(" ")
    wants, be = ("want", "are") if who == "they" and event.doer else ("wants", "is")
    effect = f"{base_form(first[0])} {first[2]}".strip() if is_verbal(said["effect"]) else f"have {said['effect']}"
    phrases = f"{wants} {said['intention']}", f"will {effect}", f"{be} seen as {said['attribute']}"
    aim, *after = (own * (said[kind] != NONE) for own, kind in zip(phrases, KINDS.values(), strict=True))
    shown = f"{event.subject} {event.predicate}".strip() or "nothing"
    if not event.doer:
        rest = listing(list(filter(None, (aim, *after))))
        return sentence(shown) + f" The person behind this {rest}." * bool(rest)
    rest = ", and ".join(f"{who} {own}" for own in after if own)
    return sentence(f"because {who} {aim}, {shown}" if aim else shown) + (f" {sentence(rest)}" if rest else "")
