"""The clauses that a sentence joins with "and", and how much of the scene each one speaks for."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from semlens.language.rewriting.sentences import FINITE, Change, Phrase, Sentence
from semlens.language.rewriting.vocabulary import among, being
from semlens.language.words import likeliest, listed

# Of which things something is said: the one meant, each, at least one, or none of these.
Force = Literal["the", "each", "some", "other"]

_JOINING = frozenset(["and", "but", "while"])
_SIDES = frozenset(["left", "right", "lefthand", "righthand"])
_ALTERNATIVES = frozenset(["or", "either", "and/or", "neither", "nor"])
_RELATIVE = frozenset(["other", "another", "second", "others"])
_FORCES: dict[str, Force] = {
    **dict.fromkeys(["the", "this", "these", "it", "he", "she", "they"], "the"),
    **dict.fromkeys(["each", "every", "all", "both"], "each"),
    **dict.fromkeys(["a", "an", "one", "some", "at least", "several", "someone", "somebody", "something"], "some"),
}


@dataclass(frozen=True, slots=True)
class Claim:
    """One clause. `subject` is what follows "there is" in a clause that has it. `verb` is None in a caption.

    `predicate` is where the rest starts: after "is", or at any other verb. It is `end` if that is unclear.
    """

    start: int
    end: int
    subject: Phrase
    verb: int | None
    predicate: int
    there: bool


class Reading:
    """`claims` is empty if the clauses are in doubt. `frames` are mentions of an image, as in "one of the images"."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        return _claims(self.sentence)

    @cached_property
    def frames(self) -> tuple[tuple[int, int, Force], ...]:
        return tuple(filter(None, [_frame(self.sentence, phrase) for phrase in self.sentence.phrases.values()]))

    @property
    def only(self) -> Claim | None:
        return self.claims[0] if len(self.claims) == 1 else None

    @property
    def fixed(self) -> bool:
        """Whether every image mentioned is one particular image."""
        return all(force == "the" for _, _, force in self.frames)

    def pinned(self, claim: Claim) -> tuple[Change, ...] | None:
        """What else must change for an edit to contradict the claim, or None if nothing will do.

        "One image shows three dogs" does not contradict "one image shows two dogs". "Each image shows three" does.
        """
        sentence = self.sentence
        if sentence.has(_ALTERNATIVES) or (claim.start and not sentence.has(_SIDES, claim.start, claim.verb)):
            return None
        if all(force in ("the", "each") for _, _, force in self.frames):
            return ()
        (start, end, force), *others = self.frames
        if others or force != "some" or not self.only or sentence.has(_RELATIVE):
            return None
        return (Change(start, end, f"each {sentence.lower[end - 1].removesuffix('s')}"),)

    def is_frame(self, phrase: Phrase) -> bool:
        return any(start <= phrase.start < end for start, end, _ in self.frames)

    def is_whole(self, claim: Claim) -> bool:
        """Whether the claim is all that is said, and is said of one particular scene."""
        return claim is self.only and self.fixed and claim.verb is not None


def _claims(sentence: Sentence) -> tuple[Claim, ...]:
    cuts, start = [(0, 0)], 0
    for at in range(len(sentence)):
        if (
            sentence.lower[at] in _JOINING
            and _verb(sentence, start, at) is not None
            and _opens_clause(sentence, at + 1)
        ):
            start = at + 1
            cuts.append((at - (sentence.lower[at - 1] == ","), start))
    claims = [_claim(sentence, start, end) for (_, start), (end, _) in pairwise([*cuts, (len(sentence), 0)])]
    found = tuple(claim for claim in claims if claim)
    return found if len(found) == len(claims) else ()


def force(sentence: Sentence, phrase: Phrase) -> Force:
    first = sentence.lower[phrase.start]
    if sentence.has(_RELATIVE, phrase.start, phrase.end):
        return "other"
    if first in _SIDES and phrase.head in among("pictures"):
        return "the"
    return _FORCES.get(first, "other")


def is_alone(sentence: Sentence, claim: Claim) -> bool:
    """Whether the subject is one phrase with nothing hanging on it, and a predicate follows."""
    gap = claim.predicate - claim.subject.end
    return claim.predicate < claim.end and (gap == 0 or (gap == 1 and sentence.states[claim.subject.end] == "BE"))


def is_about_one(sentence: Sentence, claim: Claim) -> bool:
    """Whether the subject leaves no choice of thing: "the dog on the left" or "each dog", but not "a dog"."""
    if claim.there or claim.verb is None or force(sentence, claim.subject) not in ("the", "each"):
        return False
    inner = (phrase for phrase in sentence.phrases.values() if claim.start <= phrase.start < claim.verb)
    return all(
        phrase.head in among("pictures") or sentence.lower[phrase.end] == "of" or phrase.determiner[:3] == "the"
        for phrase in inner
        if phrase is not claim.subject
    )


def is_present(sentence: Sentence, phrase: Phrase) -> bool:
    """Whether the sentence can be true only if such a thing is in the scene."""
    unreal = sentence.has(among("denying", "capping", "pretend", "vacuous"))
    return not unreal and "TO" not in sentence.states[: phrase.start]


def is_plain(sentence: Sentence, start: int, end: int) -> bool:
    """Whether these words hold no further clause, list, denial or wide quantifier."""
    return not sentence.has(listed("wide_words") | among("denying"), start, end) and FINITE.isdisjoint(
        sentence.states[start:end]
    )


def is_caption(sentence: Sentence) -> bool:
    """Whether no word may be a main verb, as "rode" in "a man rode a horse" is, or "go" in "a bus and a car go by"."""
    for at, state in enumerate(sentence.states[: len(sentence)]):
        if state in FINITE or sentence.lower[at] in among("past") or (state == "VN" and at + 1 in sentence.phrases):
            return False
        if (
            state in ("N", "NS")
            and likeliest(sentence.lower[at]) in ("V", "VS")
            and sentence.states[at - 1][-3:] == "MOD"
        ):
            return False
    return True


def _frame(sentence: Sentence, phrase: Phrase) -> tuple[int, int, Force] | None:
    before, after = sentence.lower[phrase.start - 1], sentence.lower[phrase.end]
    if phrase.head not in among("pictures"):
        # "In one of them" and "on one side" choose a part of the scene too.
        chosen = before in ("in", "on") and phrase.determiner.endswith("one")
        framed = after == "of" and sentence.has(among("pictures"), phrase.end, phrase.end + 4)
        return (phrase.start, phrase.end, "other") if chosen and not framed else None
    hanging = phrase.determiner in ("a", "an", "") and before not in ("", "in", "and", ",", "but", "while", "per")
    if after == "of" or hanging:
        return None
    whole = before == "of" and sentence.ending_at(phrase.start - 1)
    first = whole if whole and not whole.head else phrase
    found = force(sentence, first)
    if found == "some" and (first.determiner not in ("a", "an", "one", "at least one") or first.end - first.body > 1):
        found = "other"
    several = phrase.many or "and" in sentence.lower[phrase.start - 2 : phrase.end]
    return first.start, phrase.end, "each" if found == "the" and several else found


def _verb(sentence: Sentence, start: int, end: int) -> int | None:
    """The first finite verb that no "that" or "while" accounts for."""
    waiting = 0
    for at in range(start, end):
        if sentence.states[at] in ("WHO", "WHEN"):
            waiting += 1
        elif sentence.states[at] in FINITE:
            if not waiting:
                return at
            waiting -= 1
    return None


def _opens_clause(sentence: Sentence, at: int) -> bool:
    if at not in sentence.phrases and sentence.states[at] != "THERE" and sentence.lower[at] not in ("in", "on"):
        return False
    verb = _verb(sentence, at, len(sentence))
    return verb is not None and not any(sentence.lower[i : i + 2] == (",", "and") for i in range(at, verb))


def _claim(sentence: Sentence, start: int, end: int) -> Claim | None:
    at, states = start, sentence.states
    while states[at] == "PREP" and at + 1 in sentence.phrases:
        at = sentence.phrases[at + 1].end
    at += at > start and states[at] == "COMMA"
    there = states[at : at + 2] == ("THERE", "BE")
    if not (subject := sentence.phrases.get(at + 2 * there)):
        return None
    verb = at + 1 if there else _verb(sentence, subject.end, end)
    if verb is not None and not there:
        return Claim(start, end, subject, verb, verb + (states[verb] == "BE"), there)
    if verb is None and at > start:
        return None
    return Claim(start, end, subject, verb, _unmarked_predicate(sentence, subject, end), there)


def _unmarked_predicate(sentence: Sentence, subject: Phrase, end: int) -> int:
    """Where "is" would stand in "a man in a coat riding a horse"."""
    at = subject.end
    worn = sentence.phrases.get(at + 1)
    if worn and sentence.lower[at] in ("in", "with") and worn.head in among("clothes") and being(subject.head):
        at = worn.end
    state, word = sentence.states[at], sentence.lower[at]
    starts = state == "VG" or word in among("placed") or (state == "PREP" and word not in among("unplacing"))
    return at if starts and FINITE.isdisjoint(sentence.states[at:end]) else end
