"""Pronouns that tie one clause to the one before. Asked alone, "Is it brown?" would have lost its dog."""

from dataclasses import replace

from semlens.core import Formula
from semlens.language.clauses import PLURALS, Clause, Part
from semlens.language.noun_phrases import head_of
from semlens.language.words import Words, join_words, listed, tags


def with_referents(operands: list[Formula[Part]]) -> list[Formula[Part]]:
    """The operands, with a subject "it" or "they" replaced by what it stands for."""
    earlier: list[Clause] = []

    def resolve(part: Part) -> Part:
        if isinstance(part, Clause) and earlier and (referent := _referent(part, earlier[-1])):
            return replace(part, subject=referent)
        return part

    resolved = []
    for operand in operands:
        resolved.append(operand.substitute(resolve))
        earlier = [part for part in resolved[-1].atoms() if isinstance(part, Clause)]
    return resolved


def continues(clause: Clause, earlier: Clause) -> bool:
    """Whether a clause seems to go on about the subject of the earlier one."""
    if clause.subject[0].lower() in ("he", "she") and len(clause.predicate) <= 2:
        alike = earlier.auxiliary == clause.auxiliary and earlier.predicate[0] not in ("a", "an")
        return alike and not earlier.existential
    return _referent(clause, earlier) is not None


def _referent(clause: Clause, earlier: Clause) -> Words | None:
    pronoun = join_words(clause.subject).lower()
    if pronoun not in ("it", "they") or clause.predicate[0].lower() in ("a", "an"):
        return None
    if pronoun == "it" and not listed("ambient").isdisjoint(map(str.lower, clause.predicate)):
        return None
    if (earlier.auxiliary in PLURALS.values()) != (pronoun == "they"):
        return None
    if earlier.existential:
        name = head_of(earlier.predicate[earlier.predicate[0].lower() in ("a", "an", "any", "some") :])
        return ("the", *name) if name else None
    definite = len(earlier.subject) > 1 and not tags(earlier.subject[0]).keys().isdisjoint(("THE", "THIS", "THESE"))
    return earlier.subject if definite else None
