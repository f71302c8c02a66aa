"""Reading a caption from its start, for as long as every word is understood."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from semlens.language.questioning.things import Thing, read_thing
from semlens.language.questioning.vocabulary import heading, listed
from semlens.language.rewriting.inflection import infinitive
from semlens.language.rewriting.sentences import Sentence, read_sentence
from semlens.language.rewriting.vocabulary import among

_WORD = re.compile(r"[a-z]+(?:[&-][a-z]+)*")
_MONOCHROME = re.compile(r"black (?:and |& )?white (?:photo|picture|image|shot|scene|view)|in black and white")
_UNSEEN = re.compile(r"\b(?:out of|outside(?: of)?|off) (?:the )?(?:frame|view|sight|shot|picture|camera)\b")
_OPENINGS = (("there", "is"), ("there", "are"), ("this", "is"), ("here", "is"))
_AFTER_A_THING = frozenset(["", "PREP", "VG", "VN", "VS", "BE", "WHO", "WHEN", "ADV", "TO", "AND", "COMMA", "ADJ"])
_PARTICLES = frozenset(["down", "up", "together", "around", "outside", "alone"])


@dataclass(frozen=True, slots=True)
class Fact:
    """What one subject does and where: "a man", "ride", "a horse", "on", "a beach". Any part after it may be empty.

    `verb` is an infinitive, or a participle such as "parked". A `partial` fact's last thing starts a list.
    """

    subject: Thing
    verb: str = ""
    object: Thing | None = None
    preposition: str = ""
    place: Thing | None = None
    partial: bool = False

    @property
    def things(self) -> tuple[Thing, ...]:
        return tuple(thing for thing in (self.subject, self.object, self.place) if thing)

    @property
    def pastime(self) -> str | None:
        """The activity, if one word names it: "surf" for riding a wave."""
        if self.verb == "ride" and self.object:
            return heading("riding").get(self.object.kind)
        return self.verb if self.verb in listed("pastimes") else None


@dataclass(frozen=True, slots=True)
class Caption:
    """`things` are all that it mentions, and `words` all its words, whether understood or not."""

    text: str
    words: frozenset[str]
    monochrome: bool
    time: str | None = None
    things: tuple[Thing, ...] = ()
    subject: Thing | None = None
    facts: tuple[Fact, ...] = ()


@lru_cache(maxsize=8192)
def read_caption(text: str) -> Caption:
    """
    >>> [fact] = read_caption("A photo of a young man who rides his horse on the beach.").facts
    >>> fact.subject.name.text, fact.verb, fact.object.name.text, fact.preposition, fact.place.setting
    ('man', 'ride', 'horse', 'on', 'beach')
    """
    lower = " ".join(text.lower().replace("grey", "gray").split())
    words = _WORD.findall(lower)
    monochrome = bool(_MONOCHROME.search(lower)) or not listed("monochrome").isdisjoint(words)
    caption = Caption(text, frozenset(words), monochrome)
    if not (sentence := read_sentence(text.lower() if text.istitle() else text)):
        return caption
    things, end = [], 0
    for phrase in sentence.phrases.values():
        if phrase.head and phrase.start >= end:
            thing, end = read_thing(sentence, phrase)
            things.append(thing)
    if sentence.has(among("negative")) or sentence.has(listed("unreal")) or _UNSEEN.search(lower):
        return replace(caption, things=tuple(replace(thing, clear=False) for thing in things))
    spaced = f" {' '.join(words)} "
    time = next((time for phrase, time in heading("times").items() if f" {phrase} " in spaced), None)
    subject, at = _thing(sentence, _start(sentence), verb_may_follow=True)
    facts = tuple(_facts(sentence, subject, at)) if subject else ()
    return Caption(text, caption.words, monochrome, time, tuple(things), subject, facts)


def _start(sentence: Sentence) -> int:
    """Where the subject starts, after "there is" and "a picture of"."""
    at = 2 * (sentence.lower[:2] in _OPENINGS)
    for end in range(at, min(at + 4, len(sentence))):
        if sentence.lower[end] in listed("frames") and sentence.lower[end + 1] in ("of", "shows"):
            return end + 2
    return at


def _thing(sentence: Sentence, at: int, verb_may_follow: bool = False) -> tuple[Thing | None, int]:
    if not (phrase := sentence.phrases.get(at)):
        return None, at
    thing, end = read_thing(sentence, phrase)
    state = sentence.states[end]
    # In "a snow covered hill", what looks like a thing only describes the next.
    describing = state in ("VN", "ADJ") and end + 1 in sentence.phrases and not sentence.phrases[end + 1].determiner
    ends = (state in _AFTER_A_THING or (state == "V" and verb_may_follow)) and not describing
    return (thing, end) if thing.clear and ends else (None, at)


def _facts(sentence: Sentence, subject: Thing, at: int) -> Iterator[Fact]:
    while True:
        at += sentence.states[at] == "WHO"
        at += sentence.lower[at] in ("is", "are")
        fact, at = _predicate(sentence, Fact(subject), at)
        if fact is None:
            return
        yield fact
        last = fact.things[-1]
        # After most things, a verb may be about them and not about the subject.
        free = subject.alive and (last is subject or last.setting or fact.verb == "wear")
        if sentence.lower[at] in ("and", "while") and sentence.states[at + 1] == "VG" and not fact.partial:
            if last.alive and last is not subject:
                return
            at += 1
        elif (
            not free
            or (sentence.states[at] not in ("VG", "VS", "BE") and fact.verb != "wear")
            or sentence.lower[at] == "with"
        ):
            return


def _predicate(sentence: Sentence, fact: Fact, at: int) -> tuple[Fact | None, int]:
    word, state, subject = sentence.lower[at], sentence.states[at], fact.subject
    if word in ("in", "with") and subject.kind == "person":
        thing, end = _thing(sentence, at + 1)
        if thing and thing.name.lemma in among("clothes"):
            return replace(fact, verb="wear", object=thing, partial=True), end
    if word in ("with", "has") or (word in listed("having") and sentence.lower[at + 1] == "with"):
        return _having(sentence, fact, at + 1 + (word in listed("having"))), len(sentence)
    if word in listed("placed"):
        fact, at = replace(fact, verb=word), at + 1
    elif state in ("VG", "VS") or (state == "V" and subject.many):
        verb = "lie" if word in ("laying", "lays", "lay", "lying") else infinitive(word, state)
        verb = {"skiing": "ski", "skis": "ski", "swinging": "swing"}.get(word, verb)
        fact, at = replace(fact, verb=verb), at + 1
        if at in sentence.phrases:
            thing, at = _thing(sentence, at)
            if not thing or not _can_handle(subject, verb, thing):
                return None, at
            fact = replace(fact, object=thing, partial=_is_listing(sentence, at))
        elif verb not in listed("doing") or (verb in listed("human") and subject.kind in listed("species")):
            return None, at
        elif sentence.lower[at] in _PARTICLES and sentence.states[at + 1] == "PREP":
            at += 1
    return _located(sentence, fact, at)


def _having(sentence: Sentence, fact: Fact, at: int) -> Fact | None:
    """As in "a desk with a lamp on it", but not "a train with hills behind it"."""
    thing, end = _thing(sentence, at)
    whole = sentence.lower[end] in ("", "and", ",") or sentence.lower[end : end + 2] in (("on", "it"), ("in", "it"))
    if not thing or not whole or thing.kind in listed("everywhere") or thing.alive:
        return None
    return None if fact.subject.alive else replace(fact, preposition="with", place=thing, partial=True)


def _can_handle(subject: Thing, verb: str, thing: Thing) -> bool:
    if verb == "play":
        return thing.name.text in listed("sports") or thing.name.lemma in ("video game", "guitar", "piano")
    if verb == "wear":
        return subject.alive and thing.name.text.split()[-1] in among("clothes")
    if verb == "walk":
        return subject.kind == "person" and thing.kind in listed("species")
    if verb in ("eat", "drink") and thing.kind in listed("vessels"):
        return False
    return verb in listed("handling") and (subject.alive or verb in ("pull", "carry"))


def _located(sentence: Sentence, fact: Fact, at: int) -> tuple[Fact | None, int]:
    preposition = {"on top of": "on", "inside of": "inside"}.get(sentence.lower[at], sentence.lower[at])
    if preposition in listed("locating") and (preposition != "over" or fact.verb in ("fly", "jump")):
        place, end = _thing(sentence, at + 1 + 3 * (sentence.lower[at : at + 4] == ("in", "the", "middle", "of")))
        # With no article it may be an idiom, as in "at bat". After an object, only a setting surely holds both.
        bare = place and place.name.number == "singular" and not place.determiner and not place.setting
        if place and (not bare or place.kind in listed("definite")) and (place.setting or not fact.object):
            partial = fact.partial or _is_listing(sentence, end)
            return replace(fact, preposition=preposition, place=place, partial=partial), end
    complete = fact.object or fact.verb in listed("pastimes") or fact.verb in ("sit", "stand", "lie")
    return (fact if complete and sentence.lower[at] != "out" else None), at


def _is_listing(sentence: Sentence, at: int) -> bool:
    return sentence.states[at] in ("AND", "COMMA") and sentence.states[at + 1] not in ("VG", "VS")
