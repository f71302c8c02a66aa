"""Comparisons replaced by synonyms and antonyms: "larger than", "more dogs than", "at least two", "the same number"."""

from collections.abc import Iterator

from semlens.language.rewriting.claims import Claim, Reading, force, is_about_one, is_plain
from semlens.language.rewriting.counts import asserted_counts, counts, stands_apart
from semlens.language.rewriting.relations import Relation
from semlens.language.rewriting.sentences import Change, Edit, Sentence, edit, put
from semlens.language.rewriting.vocabulary import among, table

_SAME_NUMBER = ("the", "same", "number", "of")


def comparative_synonym(reading: Reading) -> Iterator[Edit]:
    sentence = reading.sentence
    for phrase, at, bound, value in counts(sentence):
        other = table("bound_synonyms").get(bound)
        stilted = (value == 1 and other == "no fewer than") or (value < 10 and other == "over")
        if other and not stilted and (other != "over" or sentence.states[phrase.start - 1] != "PREP"):
            yield edit("equivalent", Change(phrase.start, at, other))
    for at, word in enumerate(sentence.words):
        if other := table("comparative_synonyms").get(word):
            yield edit("equivalent", put(at, other))
        elif word in ("more", "fewer") and _compares_amounts(sentence, at) and sentence.lower[at - 1] != "no":
            if sentence.states[at - 1] in ("BE", "V", "VS"):
                yield edit("equivalent", put(at, f"a {'greater' if word == 'more' else 'smaller'} number of"))
        elif sentence.lower[at : at + 4] == _SAME_NUMBER and "as" not in sentence.lower:
            yield edit("equivalent", Change(at, at + 2, "an equal"))


def comparative_antonym(reading: Reading) -> Iterator[Edit]:
    sentence = reading.sentence
    for claim, count in asserted_counts(reading):
        other, pins = table("bound_antonyms").get(count.bound), reading.pinned(claim)
        if not other or pins is None or (other, count.value) == ("fewer than", 1):
            continue
        if stands_apart(sentence, claim, count):
            whole = reading.is_whole(claim) and is_plain(sentence, count.phrase.end, claim.end)
            sure = whole and (claim.there or reading.is_frame(claim.subject))
            relation: Relation = "opposite" if sure else "contrary"
            yield edit(relation, Change(count.phrase.start, count.at, other), *pins)
    for claim in reading.claims:
        if reading.pinned(claim) == () and (claim.there or is_about_one(sentence, claim)):
            yield from _reversed(sentence, claim)


def _reversed(sentence: Sentence, claim: Claim) -> Iterator[Edit]:
    """A comparison that opens the predicate, with something particular after "than"."""
    linked = sentence.lower[claim.predicate] in among("showing", "seeming")
    at = claim.subject.start if claim.there else claim.predicate + linked
    word, rest = sentence.lower[at], sentence.lower[at : claim.end]
    if rest[:4] == _SAME_NUMBER and "as" not in rest:
        yield edit("contrary", Change(at, at + 2, "a different"))
    if word not in table("comparative_antonyms") or "than" not in rest:
        return
    than = at + rest.index("than")
    compared = [phrase for phrase in sentence.phrases.values() if than < phrase.start < claim.end]
    if not all(force(sentence, phrase) == "the" or not phrase.determiner for phrase in compared):
        return
    described = sentence.states[at - 1] == "BE" or sentence.lower[at - 1] in among("seeming")
    quality = than == at + 1 and described and compared and compared[0].determiner
    if quality or (word in ("more", "fewer", "less") and _compares_amounts(sentence, at)):
        yield edit("contrary", put(at, table("comparative_antonyms")[word]))


def _compares_amounts(sentence: Sentence, at: int) -> bool:
    phrase = sentence.phrases.get(at)
    return phrase is not None and phrase.many and "than" in sentence.lower[phrase.end :]
