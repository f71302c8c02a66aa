"""Where clauses meet, and the formula that their connectives and commas make."""

from semlens.core import And, Formula, Or
from semlens.language.clauses import Part
from semlens.language.words import Words, tags

_MAX_JOINTS = 16
_CONNECTIVES = {"and": And, "but": And, "or": Or, "and/or": Or}
_JOINING = frozenset([*_CONNECTIVES, ","])
_OPENS_SUBJECT = frozenset(["THE", "THIS", "THESE", "A", "SOME", "IT", "THEY", "HERE"])


def joints(words: Words) -> list[int]:
    """Where a clause might end: the last word of each run of commas and connectives."""
    joining = [at for at, word in enumerate(words) if word.lower() in _JOINING]
    found = [at for at in joining if 0 < at < len(words) - 1 and at + 1 not in joining]
    return found if len(found) <= _MAX_JOINTS else []


def opens_subject(word: str) -> bool:
    return not _OPENS_SUBJECT.isdisjoint(tags(word))


def between(words: Words, start: int, end: int) -> Words:
    """The words between two joints, or the ends: -1 and `len(words)`."""
    return words[start + 1 : end - (words[end - 1] == ",")]


def pieces(words: Words, cuts: list[int]) -> list[Words]:
    return [between(words, start, end) for start, end in zip([-1, *cuts], [*cuts, len(words)], strict=True)]


def joined(words: Words, cuts: list[int], operands: list[Formula[Part]]) -> Formula[Part] | None:
    """A comma marks the outer connective. "A and B or C", with none, has no certain meaning."""
    if not cuts:
        return operands[0]
    outer = [index for index, at in enumerate(cuts) if "," in words[at - 1 : at + 1]]
    if not outer or words[cuts[outer[-1]]] == ",":  # "A, B and C"
        outer = list(range(len(cuts)))
    kinds = {_CONNECTIVES.get(words[cuts[index]].lower()) for index in outer} - {None}
    if len(kinds) != 1 or (kind := kinds.pop()) is None:
        return None
    spans = zip([-1, *outer], [*outer, len(cuts)], strict=True)
    inner = [joined(words, cuts[start + 1 : end], operands[start + 1 : end + 1]) for start, end in spans]
    found = tuple(formula for formula in inner if formula is not None)
    return kind(found) if len(found) == len(inner) else None
