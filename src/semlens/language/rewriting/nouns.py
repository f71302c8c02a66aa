"""Nouns replaced by synonyms and antonyms."""

from collections.abc import Iterator
from functools import cache

from semlens.language.lexicon import lexicon
from semlens.language.nouns import noun
from semlens.language.rewriting.claims import Reading, is_about_one, is_present
from semlens.language.rewriting.inflection import plural
from semlens.language.rewriting.sentences import Change, Edit, Phrase, Sentence, edit, put
from semlens.language.rewriting.vocabulary import among, being, table
from semlens.language.words import likeliest, tagged


def noun_synonym(reading: Reading) -> Iterator[Edit]:
    sentence = reading.sentence
    for _, _, changes in _replacements(sentence, "noun_synonyms"):
        yield edit("equivalent", *changes)


def noun_antonym(reading: Reading) -> Iterator[Edit]:
    """A cat in the scene does not show that there is no dog, so the rewrite says both."""
    sentence = reading.sentence
    for claim in reading.claims:
        at, pins = claim.end - 1, reading.pinned(claim)
        side = table("side_antonyms").get(sentence.lower[at])
        path = " ".join(sentence.lower[claim.predicate : at])
        if side and pins is not None and path in among("siding") and is_about_one(sentence, claim):
            yield edit("contrary", put(at, side), *pins)
    for phrase, lemma, changes in _replacements(sentence, "noun_antonyms"):
        gendered = being(lemma) == "person" and sentence.has(among("gendered"))
        if phrase.head == plural(phrase.head) and phrase.determiner not in ("a", "an", "one"):
            continue  # "Multiple sheep" does not show its number.
        if reading.claims and is_present(sentence, phrase) and not gendered and sentence.lower[phrase.end] != "of":
            yield edit("contrary", *changes, ruling_out(reading, phrase.head))


def ruling_out(reading: Reading, thing: str) -> Change:
    """An ending which says that there is no such thing."""
    sentence = reading.sentence
    names = (sentence.lower[end - 1] for _, end, _ in reading.frames)
    where = next((f"in any {name.removesuffix('s')}" for name in names if name in among("pictures")), "anywhere")
    return Change(len(sentence), len(sentence), f", with no {thing} {where}")


def _replacements(sentence: Sentence, name: str) -> Iterator[tuple[Phrase, str, list[Change]]]:
    """Each listed noun with the changes that replace its every mention, unless one is part of a longer name."""
    mentions: dict[str, list[Phrase]] = {}
    listed = listed_nouns(name)
    for phrase in sentence.phrases.values():
        if phrase.head in listed:
            mentions.setdefault(listed[phrase.head], []).append(phrase)
    for lemma, phrases in mentions.items():
        own, others = _entry(name, lemma)
        if sum(map(sentence.lower.count, own)) > len(phrases) or not all(is_free(sentence, each) for each in phrases):
            continue
        for forms, words in others:
            if words.isdisjoint(sentence.lower):
                yield phrases[0], lemma, [put(phrase.end - 1, forms[phrase.many]) for phrase in phrases]


@cache
def listed_nouns(name: str) -> dict[str, str]:
    """Each form of each noun in a table, with its singular."""
    forms = (form for lemma in table(name) for form in (lemma, lemma + "s", plural(lemma)))
    return {form: noun(form).lemma for form in forms if noun(form).lemma in table(name)}


@cache
def _entry(name: str, lemma: str) -> tuple[set[str], list[tuple[tuple[str, str], set[str]]]]:
    """A noun's forms. For each replacement, its forms, and the words that must not be in the sentence already."""
    options, others = table(name)[lemma], []
    for other in options.split() if name == "noun_antonyms" else [options]:
        forms = (other, other if noun(other).number == "plural" else plural(other))
        others.append((forms, {*forms, *other.split()} - {lemma}))
    return {lemma, plural(lemma)}, others


def is_free(sentence: Sentence, phrase: Phrase) -> bool:
    """Whether the head means what it means alone, unlike those of "guinea pig" and "train car"."""
    at = phrase.end - 1
    if phrase.head in among("pictures"):
        return sentence.lower[at - 1] != "mirror" and not sentence.has(among("taking"), 0, at)
    if sentence.words[at].istitle() or (noun(phrase.head).number == "plural" and not phrase.many):
        return False
    if sentence.states[at + 1] == "VN" and (at + 2 in sentence.phrases or sentence.states[at + 2] == "VG"):
        return False  # As in "a pillow covered chair".
    if at == phrase.body:  # "At sea" and "by car" are idioms.
        return bool(phrase.determiner) or phrase.many or sentence.lower[at - 1] not in ("at", "by")
    before = sentence.lower[at - 1]
    compound = f"{before} {noun(phrase.head).lemma}" in lexicon().words or "K" in tagged((before, phrase.head))[0]
    return before in among("harmless") or (not compound and likeliest(before) not in ("N", "NS", "VG"))
