"""Numerals and their bounds: number substitution, both ways."""

from collections.abc import Iterator
from functools import cache
from math import inf
from typing import NamedTuple

from semlens.language.rewriting.claims import Claim, Reading, force, is_about_one, is_alone
from semlens.language.rewriting.inflection import agreeing, in_number
from semlens.language.rewriting.sentences import FINITE, Change, Edit, Phrase, Sentence, edit, put
from semlens.language.rewriting.vocabulary import among, data
from semlens.language.words import listed

# The least and the most that each bound allows, counted from its numeral. A bare "two" may mean "at least two".
_RANGES = {
    **dict.fromkeys(["exactly", "only", "just", "the"], (0.0, 0.0)),
    **dict.fromkeys(["", "at least", "no fewer than", "no less than"], (0.0, inf)),
    **dict.fromkeys(["at most", "no more than", "not more than"], (-inf, 0.0)),
    **dict.fromkeys(["less than", "fewer than"], (-inf, -1.0)),
    "more than": (1.0, inf),
}
_NEARBY = 3


class Count(NamedTuple):
    """A phrase such as "at least two dogs". Its numeral is at `at`."""

    phrase: Phrase
    at: int
    bound: str
    value: int

    def allows(self, number: int) -> bool:
        least, most = _RANGES[self.bound]
        return least <= number - self.value <= most


def counts(sentence: Sentence) -> Iterator[Count]:
    for phrase in sentence.phrases.values():
        at = phrase.body - 1
        if phrase.determiner and (value := numeral_values().get(sentence.lower[at])):
            bound = " ".join(sentence.lower[phrase.start : at])
            ranged = sentence.lower[at + 1] in ("or", "to", "and") or sentence.lower[phrase.start - 1] in (
                "or",
                "not",
                "lot",
                "far",
            )
            if bound in _RANGES and not ranged and (not phrase.head or phrase.many == (value > 1)):
                yield Count(phrase, at, bound, value)


def asserted_counts(reading: Reading) -> Iterator[tuple[Claim, Count]]:
    """The counts that their clauses are about: "there are two", "the image shows two", "two dogs are"."""
    sentence = reading.sentence
    for count in counts(sentence):
        phrase = count.phrase
        if not phrase.head or reading.is_frame(phrase) or sentence.has(among("sharing"), phrase.start, phrase.end):
            continue
        for claim in reading.claims:
            start = phrase.start - 3 * _is_total(sentence, count)
            if claim.subject.start == start:
                if claim.there or is_alone(sentence, claim):
                    yield claim, count
            elif start == claim.predicate + 1 and sentence.lower[claim.predicate] in among("showing"):
                pictured = reading.is_frame(claim.subject) and claim.verb is not None
                if pictured or (is_about_one(sentence, claim) and force(sentence, claim.subject) == "the"):
                    yield claim, count


def number_inverting(reading: Reading) -> Iterator[Edit]:
    """An exact number that the original rules out."""
    sentence = reading.sentence
    for claim, count in asserted_counts(reading):
        if (pins := reading.pinned(claim)) is None or not stands_apart(sentence, claim, count):
            continue
        if count.bound == "the":  # "The two dogs" may be two of several.
            continue
        total = _is_total(sentence, count) or "total" in sentence.lower[count.at : claim.end]
        least, most = _RANGES["exactly" if total and not count.bound else count.bound]
        for value in range(max(1, count.value - _NEARBY), count.value + _NEARBY + 1):
            agreement = renumbered(reading, claim, count, value)
            if not least <= value - count.value <= most and agreement is not None:
                wording = f"exactly {spelled(value, sentence.lower[count.at])}"
                yield edit("contrary", Change(count.phrase.start, count.at + 1, wording), *agreement, *pins)


def number_preserving(reading: Reading) -> Iterator[Edit]:
    """The same number in other words, or a looser bound."""
    sentence = reading.sentence
    for phrase, at, bound, value in counts(sentence):
        written = sentence.lower[at]
        if value > 1 or bound not in ("", "the"):
            yield edit("equivalent", put(at, _numerals()[value] if written.isdigit() else str(value)))
        if value > 1 and bound == "at least":
            yield edit("equivalent", Change(phrase.start, at + 1, f"{written} or more"))
        if value > 1 and bound == "more than" and phrase.head:
            yield edit("equivalent", Change(phrase.start, at + 1, f"at least {spelled(value + 1, written)}"))
    for claim, (phrase, at, bound, value) in asserted_counts(reading):
        if sentence.has(among("denying"), 0, phrase.start) or any(force == "other" for *_, force in reading.frames):
            continue
        if claim is not reading.only or sentence.has(among("referring") - {"one"}) or "," in sentence.lower[at:]:
            continue
        least, most = _RANGES[bound]
        written = sentence.lower[at]
        if least == 0 and bound in ("", "exactly", "only", "just") and (value > 1 or bound):
            yield edit("entailed", Change(phrase.start, at, "at least"))
        if most <= 0 and value > 1 and bound != "the":
            yield edit("entailed", Change(phrase.start, at + 1, f"fewer than {spelled(value + _NEARBY, written)}"))


def stands_apart(sentence: Sentence, claim: Claim, count: Count) -> bool:
    """Whether the count covers all such things in the scene, and no other quantifier could outrank it."""
    rest = (phrase for phrase in sentence.phrases.values() if count.phrase.end <= phrase.start < claim.end)
    if any(phrase.determiner in ("each", "every") and phrase.head not in among("pictures") for phrase in rest):
        return False
    return not sentence.has(among("denying", "sharing"), count.phrase.end, claim.end)


def renumbered(reading: Reading, claim: Claim, count: Count, value: int) -> list[Change] | None:
    """The changes that make the noun and the verb agree with a new number, or None if more would have to change."""
    sentence, phrase, many = reading.sentence, count.phrase, value > 1
    if many == phrase.many:
        return None if sentence.has(among("pairing"), phrase.end) else []
    head = in_number(phrase.head, many)
    verb = claim.verb if claim.subject is phrase else None
    later = (state for at, state in enumerate(sentence.states[: claim.end]) if at >= phrase.end and at != verb)
    if not head or not FINITE.isdisjoint(later) or (verb is not None and sentence.states[verb] == "AUX"):
        return None
    dependent = (among("referring", "pairing", "mutual") | listed("collective")) - {"one", "near", "close", "facing"}
    if sentence.has(dependent, phrase.body) or claim is not reading.claims[-1] or sentence.states[phrase.end] == "AND":
        return None
    if sentence.has(among("solitary"), phrase.body) or any(other.many for other in one_each(sentence, phrase)):
        return None
    changes = [put(phrase.end - 1, head)]
    if verb is not None:
        changes.append(put(verb, agreeing(sentence.lower[verb], sentence.states[verb], many)))
    return changes


def one_each(sentence: Sentence, phrase: Phrase) -> Iterator[Phrase]:
    """What each of the things counted may have one of: "two men riding horses"."""
    if phrase.many:
        later = (other for other in sentence.phrases.values() if other.start > phrase.end)
        yield from (other for other in later if not other.determiner and sentence.lower[other.start - 1] != "of")


def _is_total(sentence: Sentence, count: Count) -> bool:
    start = count.phrase.start
    return start >= 3 and sentence.lower[start - 3 : start] == ("a", "total", "of")


def spelled(value: int, like: str = "") -> str:
    return str(value) if like.isdigit() or value >= len(_numerals()) else _numerals()[value]


@cache
def _numerals() -> list[str]:
    return list(data()["lists"]["numerals"].split())


@cache
def numeral_values() -> dict[str, int]:
    return {written: value for value, word in enumerate(_numerals()) for written in (word, str(value))}
