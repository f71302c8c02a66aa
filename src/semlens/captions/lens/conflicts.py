"""Where a candidate contradicts a reference, and no other reference takes its side."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from semlens.captions.lens.meanings import akin, exclude, follows
from semlens.captions.lens.reading import Concept, Count, Reading

# The strength of a difference that need not be an error, such as "a dog" where there are two.
_DOUBTFUL = 0.3

# For each reference, its concepts that are akin to one of the candidate's.
type Mentions = list[list[Concept]]


class Conflict(NamedTuple):
    """`reference` is the place of the one that says `theirs`. A denial or a swap of roles is `outright`.

    `concept` is the candidate's, where it is wrong in itself.
    """

    ours: str
    theirs: str
    reference: int
    strength: float = 1.0
    outright: bool = False
    concept: Concept | None = None

    @property
    def is_sure(self) -> bool:
        return self.strength > _DOUBTFUL

    def weight(self, overlap: float) -> float:
        """The less else two captions share, the likelier it is that they speak of different things."""
        return float(self.strength * overlap ** (1 if self.outright else 3))


def conflicts(candidate: Reading, references: Sequence[Reading]) -> Iterator[Conflict]:
    if any(candidate.parts == reference.parts for reference in references):
        return
    claims, theirs = _distinct(candidate.concepts), [_distinct(reference.concepts) for reference in references]
    for own in candidate.concepts:
        same = [[other for other in reference.concepts if _same(own, other)] for reference in references]
        yield from _denials(own, candidate, same)
        if not own.denied:
            yield from _counts(own, candidate, same)
            if not any(_of_one_thing(own, other) for found in same for other in found):
                yield from _opposites(own, claims, theirs)
    if len(references) == 1:
        yield from _exchanges(candidate, references[0])
    yield from _roles(candidate, references)
    yield from _replacements(candidate, references)


def _same(own: Concept, other: Concept) -> bool:
    return akin(own.lemma, other.lemma)


def _denials(own: Concept, candidate: Reading, same: Mentions) -> Iterator[Conflict]:
    if any(other.denied == own.denied for found in same for other in found):
        return
    for number, found in enumerate(same):
        for other in found:
            denial, claim = (own, other) if own.denied else (other, own)
            agrees = other.denied and any(each.denied and _same(each, other) for each in candidate.concepts)
            if follows(denial.lemma, claim.lemma) and not agrees:
                yield Conflict(str(own), str(other), number, outright=True, concept=own)
                break


def _counts(own: Concept, candidate: Reading, same: Mentions) -> list[Conflict]:
    """Where both name a thing equally often, the mentions are taken in order."""
    if own.count is None:
        return []
    mentions, found = [each for each in candidate.concepts if each.count and not each.denied and _same(own, each)], []
    for number, others in enumerate(same):
        counted = [(other.count, other.word) for other in others if other.count and not other.denied]
        for count, word in [counted[mentions.index(own)]] if len(counted) == len(mentions) else counted:
            if strength := _disagreement(own.count, count):
                ours, theirs = f"{own.count.words} {own.word}".strip(), f"{count.words} {word}".strip()
                found.append(Conflict(ours, theirs, number, strength))
            elif count.stated or not own.count.stated:
                return []
    return found


def _disagreement(own: Count, other: Count) -> float:
    if inf in (own.least, other.least):
        if own.least == other.least or not own.stated:
            return 0
        return 1 if other.most < inf and other.stated else _DOUBTFUL
    if own.least <= other.least and other.most <= own.most:
        return 0
    if own.most < other.least or other.most < own.least:
        return 1 if own.stated and other.stated else _DOUBTFUL
    return _DOUBTFUL * (own.stated and other.stated)


def _opposites(own: Concept, claims: list[Concept], theirs: list[list[Concept]]) -> Iterator[Conflict]:
    """No reference has the word, and one has in its place a word that excludes it and is not among the `claims`."""
    for number, others in enumerate(theirs):
        for other in others:
            opposed = exclude(own.lemma, other.lemma) and _of_one_thing(own, other)
            if opposed and not any(_same(each, other) and _of_one_thing(each, other) for each in claims):
                yield _between(own, other, number)
                break


def _exchanges(candidate: Reading, reference: Reading) -> Iterator[Conflict]:
    """Two captions are alike but for the places of opposites. In "black and white", order says nothing."""
    differing = _differences(candidate, reference)
    if len(differing) == 1 or (len(differing) == 2 and max(differing) - min(differing) > 1):
        for own, other in differing.values():
            if own.kind != "thing" and not (own.denied or other.denied) and exclude(own.lemma, other.lemma):
                yield _between(own, other, 0)


def _differences(candidate: Reading, reference: Reading) -> dict[int, tuple[Concept, Concept]]:
    """By place, the concepts that are not akin. Captions of different lengths have no places in common."""
    if len(candidate.concepts) != len(reference.concepts):
        return {}
    pairs = enumerate(zip(candidate.concepts, reference.concepts, strict=True))
    return {place: pair for place, pair in pairs if not _same(*pair)}


def _between(own: Concept, other: Concept, reference: int) -> Conflict:
    thing = f" {own.about}" * (own.kind == other.kind == "trait" and bool(own.about))
    return Conflict(own.word + thing, other.word + thing, reference, concept=own)


def _distinct(concepts: list[Concept]) -> list[Concept]:
    """Of those that are not denied."""
    return list({(each.lemma, each.about): each for each in concepts if not each.denied}.values())


def _replacements(candidate: Reading, references: Sequence[Reading]) -> Iterator[Conflict]:
    """The candidate is a reference but for one word, which no reference has. It may be a synonym that is not listed."""
    for number, reference in enumerate(references):
        if len(differing := _differences(candidate, reference)) == 1:
            [(own, replaced)] = differing.values()
            if not any(_same(own, other) for each in references for other in each.concepts):
                yield Conflict(own.word, replaced.word, number, _DOUBTFUL)


def _of_one_thing(own: Concept, other: Concept) -> bool:
    return not (own.about and other.about) or akin(own.about, other.about)


def _roles(candidate: Reading, references: Sequence[Reading]) -> Iterator[Conflict]:
    for own in candidate.links:
        named = [(n, link) for n, each in enumerate(references) for link in each.links if link.name == own.name]
        if not any(akin(own.first, link.first) and akin(own.second, link.second) for _, link in named):
            for number, link in named:
                if akin(own.first, link.second) and akin(own.second, link.first):
                    yield Conflict(own.words, link.words, number, outright=True)
