"""Nouns joined by a connective, and what they share: "cups or plates on the table"."""

from itertools import pairwise
from math import inf
from typing import NamedTuple

from semlens.language.noun_phrases import article, head_of, is_countable_singular
from semlens.language.words import RARE_COMPOUND, Words, likeliest, listed, tagged, tags

ARTICLES = frozenset(["a", "an", "any", "some", "no", "the"])


class _Phrase(NamedTuple):
    opening: Words
    name: Words
    ending: Words


def whole_phrases(items: list[Words], marked: bool, joint: str) -> list[Words] | None:
    """Each item as a noun phrase that stands alone; None if it is unclear what belongs to which.

    A list is `marked` by "both", "either" or "neither".
    """
    at = items[0].index("of") if "of" in items[0][1:3] else 0
    if at and items[0][at - 1] in listed("traces") and items[0][at + 1 :]:  # "any sign of rust or cracks"
        inner = whole_phrases([items[0][at + 1 :], *items[1:]], marked, joint)
        return inner and [(*items[0][: at + 1], *phrase[phrase[0] == "any" :]) for phrase in inner]
    phrases = [phrase for item in items if (phrase := _read(item))]
    if len(phrases) < len(items) or any(_lean(first, second, marked) for first, second in pairwise(phrases)):
        return None
    *earlier, last = phrases
    shared = last.ending
    if any(phrase.ending for phrase in earlier):
        parallel = all(phrase.opening and phrase.ending for phrase in phrases)
        # In "a table with a plate and a cup", the cup may be on the table.
        takes_more = any(not {"with", "between", "of"}.isdisjoint(phrase.ending) for phrase in earlier)
        if not marked and (takes_more or not parallel):
            return None
        shared = ()
    elif shared and not _can_share(shared, joint):
        return None
    counted = phrases[0].opening[:1] in (("a",), ("an",))
    return [(*(opening or [article(name, counted)]), *name, *(ending or shared)) for opening, name, ending in phrases]


def is_collective(words: Words) -> bool:
    """Whether the words say something of things together, as "the same color" does."""
    lower = {word.lower() for word in words}
    return not lower.isdisjoint(listed("collective") | {"each other", "one another", "side by side"})


def _read(item: Words) -> _Phrase | None:
    opens = item[0].lower() in ARTICLES or not tags(item[0]).keys().isdisjoint(("NUM", "ONE", "THE"))
    name = head_of(item[opens:])
    if not name or (not opens and (name[0].lower() in listed("quantifiers") or likeliest(name[-1]) == "ADJ")):
        return None
    ending = item[opens + len(name) :]
    if ending[:1] == ("of",) and (contents := head_of(ending[1:])):  # "a glass of wine"
        name, ending = (*name, "of", *contents), ending[1 + len(contents) :]
    return _Phrase(item[:opens], name, ending)


def _can_share(ending: Words, joint: str) -> bool:
    first = tags(ending[0])
    if not {"every", "each", "all"}.isdisjoint(ending) and joint != "and":
        return False
    if is_collective(tuple(word for word in ending if word != "near")):
        return False
    if "WHO" in first:
        return joint == "or"
    return ending[0] in listed("visible") or not first.keys().isdisjoint(("PREP", "TO", "HERE", "PARTICLE"))


def _lean(first: _Phrase, second: _Phrase, marked: bool) -> bool:
    """Whether either name may lean on the other: "black cats or dogs", "a ham and egg sandwich"."""
    long = len(second.name) > 1 and not _one_noun(second.name)
    described = likeliest(second.name[0]) == "ADJ"
    if likeliest(first.name[-1]) == "ADJ" and long and described:  # "a red and a blue car"
        return True
    if second.opening:
        return False
    opening = first.opening[0].lower() if first.opening else ""
    if "of" in first.name or opening == "no" or (opening and "NUM" in tags(opening)):
        return True
    if opening in ("a", "an") and not is_countable_singular(second.name) and not long:
        return False
    nouns = likeliest(first.name[0]) == "N"
    if len(first.name) > 1 and not _one_noun(first.name) and not described and not (marked and nouns):
        return True
    modifies = long or (len(second.name) > 1 and opening in ("a", "an"))
    return modifies and not marked and "NS" not in tags(first.name[-1])


def _one_noun(name: Words) -> bool:
    """A compound that is common in captions, such as "traffic light", is not shared out as "kidney stones" may be."""
    return len(name) == 2 and tagged(name)[0].get("K", inf) < RARE_COMPOUND and "COLOUR" not in tags(name[0])
