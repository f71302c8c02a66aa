"""A subject and an object that trade places: alone, which inverts the sentence, or with the relation turned too."""

from collections.abc import Iterator
from typing import NamedTuple

from semlens.language.nouns import noun
from semlens.language.rewriting.claims import Claim, Reading, is_alone, is_plain
from semlens.language.rewriting.inflection import agreeing, infinitive
from semlens.language.rewriting.sentences import Change, Edit, Phrase, Sentence, edit, lacks_article, put
from semlens.language.rewriting.vocabulary import among, being, table


class _Pair(NamedTuple):
    """`link` is the preposition before the object, or else the infinitive of the verb there."""

    claim: Claim
    link: str
    object: Phrase


def subject_object_swap(reading: Reading) -> Iterator[Edit]:
    """Both become definite: "a dog is behind a cat" leaves room for another cat behind another dog."""
    sentence = reading.sentence
    if not (pair := _pair(reading)) or pair.link not in among("asymmetric", "asymmetric_verbs") or not reading.fixed:
        return
    claim, link, second = pair
    first, verb = claim.subject, claim.verb
    if noun(second.head).number == "mass" or _may_be_mutual(link, first.head, second.head):
        return
    if lacks_article(sentence, second) or (lacks_article(sentence, first) and not being(first.head)):
        return  # "Hair cutting tools" and "a walk in shower" relate nothing.
    opening = f"the {sentence.text(second.body, second.end)}"
    changes = [Change(second.start, second.end, f"the {sentence.text(first.body, first.end)}")]
    if verb is None or claim.there:
        opening += " " + agreeing("is" if verb is None else sentence.lower[verb], "BE", second.many)
    else:
        changes.append(put(verb, agreeing(sentence.lower[verb], sentence.states[verb], second.many)))
    yield edit("contrary", Change(first.start - 2 * claim.there, first.end, opening), *changes)


def _may_be_mutual(link: str, first: str, second: str) -> bool:
    """A dog on a leash has the leash on it, and a girl who holds her mother is held by her."""
    if link in ("in", "on") and not among("clothes", "wrapping").isdisjoint((second, noun(second).lemma)):
        return link == "in" or being(first) is not None
    return link in among("grappling") and None not in (being(first), being(second))


def turned_round(reading: Reading) -> Iterator[Edit]:
    """The passive voice, or the converse of a preposition."""
    sentence = reading.sentence
    if not (pair := _pair(reading)) or pair.object.end != pair.claim.end:
        return
    claim, link, second = pair
    first, at = claim.subject, claim.predicate
    if second.start != at + 1 or not {first.determiner, second.determiner} <= {"a", "an", "the"}:
        return
    if link in table("converses"):
        middle = table("converses")[link]
    elif link in table("passives") and being(first.head):
        middle = f"{'being ' * (sentence.states[at] == 'VG')}{table('passives')[link]} by"
    else:
        return
    be = agreeing("is" if claim.verb is None else sentence.lower[claim.verb], "BE", second.many)
    text = f"{sentence.text(second.start, second.end)} {be} {middle} {sentence.text(first.start, first.end)}"
    yield edit("equivalent", Change(first.start - 2 * claim.there, second.end, text))


def _pair(reading: Reading) -> _Pair | None:
    sentence, claim = reading.sentence, reading.only
    if not claim or not is_alone(sentence, claim) or sentence.has(among("referring")):
        return None
    at = claim.predicate
    state = sentence.states[at]
    link = infinitive(sentence.lower[at], state) if state in ("V", "VS", "VG") else sentence.lower[at]
    if link in among("postures", "placed") and sentence.states[at + 1] == "PREP":
        at += 1
        link = sentence.lower[at]
    first, second = claim.subject, sentence.phrases.get(at + 1)
    if not second or not _is_thing(sentence, first) or not _is_thing(sentence, second):
        return None
    if noun(first.head) == noun(second.head) or not is_plain(sentence, second.end, claim.end):
        return None
    closed = second.end == claim.end or sentence.states[second.end] == "PREP"
    return _Pair(claim, link, second) if closed and sentence.lower[second.end] not in among("unplacing") else None


def _is_thing(sentence: Sentence, phrase: Phrase) -> bool:
    counted = phrase.determiner in ("a", "an", "the", "some", "", "two", "three", "four")
    vague = (
        sentence.has(among("limiting", "sharing"), phrase.start, phrase.end)
        or not sentence.text(phrase.start, phrase.end).islower()
    )
    return counted and bool(phrase.head) and not vague and phrase.head not in among("relational", "groups", "pictures")
