"""Putting a negation into a clause and taking one out, wherever that gives exactly the opposite."""

from dataclasses import replace

from semlens.language.clauses import BE, Clause
from semlens.language.noun_phrases import article, head_of
from semlens.language.words import Words, likeliest, listed, tags

_NEGATIVE = {
    "any": "no", "some": "no", "anyone": "no one", "someone": "no one", "anybody": "nobody", "somebody": "nobody",
    "anything": "nothing", "something": "nothing",
}  # fmt: skip
_POSITIVE = {"no one": "anyone", "nobody": "anybody", "nothing": "anything", "none": "any", "neither": "either"}
# "This might not be a zoo" and "this might be a zoo" can both be true.
_WIDE_MODALS = frozenset(["could", "may", "might", "must", "should", "shall"])
_OUTRANK_NOT = frozenset(["some", "someone", "something", "because", "every", "each", "everyone", "everything"])


def negated(clause: Clause) -> Clause | None:
    """The clause with "not" or "no" in place; None where either would have too narrow a scope."""
    subject, predicate = _lower(clause.subject), _lower(clause.predicate)
    if quotes(clause):  # What follows is a sign's own wording, whatever "no" or "and" it holds.
        predicate = predicate[:1]
    if clause.auxiliary in _WIDE_MODALS | {"would"} or not listed("wide_words").isdisjoint(predicate[1:]):
        return None
    if clause.existential:
        denied = _denied(clause.predicate) if clause.auxiliary in ("is", "are", "was", "were") else None
        return replace(clause, predicate=denied) if denied else None
    if predicate[0] in listed("wide_words") | listed("wide_openers") or predicate[-1] == "too":
        return None
    if not _definite(clause.subject):
        denied = _denied(clause.subject) if subject[0] in _NEGATIVE and _definite(clause.subject[1:]) else None
        return replace(clause, subject=denied) if denied else None
    if predicate[1:2] == ("any",) and predicate[0] in ("see", "have") and (denied := _denied(clause.predicate[1:])):
        return replace(clause, predicate=(clause.predicate[0], *denied))
    return replace(clause, predicate=("not", *clause.predicate))


def affirmed(clause: Clause) -> Clause | None:
    """The clause that this one denies; None if it is not simply the denial of another."""
    predicate = _lower(clause.predicate)
    if clause.auxiliary in _WIDE_MODALS:
        return None
    if not _OUTRANK_NOT.isdisjoint(predicate) or (clause.existential and {"all", "both"} & set(predicate[2:])):
        return None
    if subject := _allowed(clause.subject, "any"):
        return replace(clause, subject=subject)
    if not _definite(clause.subject):
        return None
    if predicate[0] in ("not", "never") and len(predicate) > 1:
        rest = clause.predicate[2:] if predicate[1] == "yet" and predicate[2:] else clause.predicate[1:]
        return replace(clause, predicate=("ever",) * (predicate[0] == "never") + rest)
    at = 0 if clause.existential else 1
    if at and predicate[0] not in listed("taking_no"):
        return None
    plural = clause.existential and clause.auxiliary in ("are", "were")
    allowed = _allowed(clause.predicate[at:], "any" if plural else None)
    return replace(clause, predicate=(*clause.predicate[:at], *allowed)) if allowed else None


def quotes(clause: Clause) -> bool:
    """As do "Does the sign say no entry?" and "Is the box marked not for sale?"."""
    verb = tags(clause.predicate[0])
    return "MARKED" in verb or ("SAY" in verb and clause.auxiliary not in BE)


def _definite(subject: Words) -> bool:
    if "NUM" in tags(subject[0] if subject else "the") or (
        subject and " " in subject[0] and "SOME" in tags(subject[0])
    ):
        return False
    words = tuple(word.removesuffix("'s") for word in _lower(subject))
    return listed("quantifiers").isdisjoint(words[:1]) and {"and", "or", "nor", "any", "all", "each"}.isdisjoint(words)


def _denied(phrase: Words) -> Words | None:
    """From "a dog", "any of them" or "beer" to "no dog", "none of them" or "no beer"."""
    first, second = (*_lower(phrase), "")[:2]
    if first in ("any", "some") and second == "of":
        return ("none", *phrase[1:])
    if first in _NEGATIVE and _NEGATIVE[first] != "no":
        return (_NEGATIVE[first], *phrase[1:])
    rest = phrase[1:] if first in ("a", "an", "any", "some") else phrase
    if not rest or not head_of(rest) or rest[0].lower() in listed("wide_words") | listed("wide_openers"):
        return None
    amount = rest[0].lower() in listed("amounts") and (
        "of" in rest[1:2] or rest[0].lower() in ("few", "little", "single")
    )
    if amount or not tags(rest[0]).keys().isdisjoint(("NUM", "ONE")) or likeliest(rest[0]) == "ADV":
        return None
    return ("no", *rest)


def _allowed(phrase: Words, determiner: str | None) -> Words | None:
    """The inverse of `_denied`."""
    first, second = (*_lower(phrase), "", "")[:2]
    if first in _POSITIVE and "nor" not in phrase and second not in ("but", "except"):
        return (_POSITIVE[first], *phrase[1:])
    if first == "no" and second not in ("", "more", "less", "fewer", "longer", "more than", "less than", "fewer than"):
        return (determiner or article(phrase[1:]), *phrase[1:])
    return None


def _lower(words: Words) -> Words:
    return tuple(map(str.lower, words))
