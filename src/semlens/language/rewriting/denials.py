"""The negation of a statement: in place where the scope is clear, and otherwise after "it is not true that"."""

from collections.abc import Iterator

from semlens.language.nouns import noun
from semlens.language.rewriting.claims import Claim, Reading, force, is_about_one, is_caption, is_plain
from semlens.language.rewriting.inflection import infinitive
from semlens.language.rewriting.relations import Relation
from semlens.language.rewriting.sentences import FINITE, Change, Edit, Sentence, edit, put
from semlens.language.rewriting.vocabulary import among
from semlens.language.words import listed


def negation(reading: Reading) -> Iterator[Edit]:
    sentence, claims = reading.sentence, reading.claims
    if not claims:
        return
    if reading.only and (found := _in_place(reading, reading.only)):
        yield found
    elif claims[0].verb is None or sentence.has(among("negative")):
        return
    elif reading.only:
        if sum(state in FINITE for state in sentence.states) <= 1 + sentence.states.count("WHO"):
            yield edit("opposite", Change(0, 0, "it is not true that"))
    elif len(claims) == 2 and sentence.lower[claims[1].start - 1] == "and":
        joint = Change(claims[0].end, claims[1].start, "and that")
        yield edit("opposite", Change(0, 0, "it is not true both that"), joint)


def _in_place(reading: Reading, claim: Claim) -> Edit | None:
    sentence, subject, verb = reading.sentence, claim.subject, claim.verb
    pictured = reading.is_frame(subject)
    rest = subject.end if claim.there or verb is None else verb + 1
    if verb is not None and not claim.there and not is_plain(sentence, subject.end, verb):
        return None
    denied = sentence.lower[rest] == "not"
    if not is_plain(sentence, rest + denied, claim.end) or not (
        reading.fixed or (pictured and len(reading.frames) == 1)
    ):
        return None
    if verb is not None and force(sentence, subject) == "the" and reading.fixed and is_about_one(sentence, claim):
        # If there is no dog, then "the dog is wet" and "the dog is not wet" are both untrue.
        relation: Relation = "opposite" if pictured else "contrary"
        change = _toggled(sentence, verb)
        return edit(relation, change) if change else None
    if denied or (claim.start < subject.start and not reading.fixed):
        return None
    if verb is not None and not claim.there and subject.determiner in ("each", "every", "all", "all the"):
        word = "not all" if subject.determiner.startswith("all") else "not every" if subject.head else "not each"
        return edit("opposite" if pictured else "contrary", put(subject.start, word))
    if claim.there and verb is not None and subject.determiner.startswith("exactly"):
        return edit("opposite", Change(verb + 1, verb + 1, "not"))
    return _of_existence(sentence, claim)


def _toggled(sentence: Sentence, verb: int) -> Change | None:
    word, state, following = sentence.lower[verb], sentence.states[verb], sentence.lower[verb + 1]
    if following in listed("wide_openers") or sentence.has(
        frozenset(["at least", "at most", "several", "any", "one"]), verb
    ):
        return None
    if state == "BE":
        return put(verb + 1, "") if following == "not" else Change(verb + 1, verb + 1, "not")
    if state == "AUX" or following == "not" or sentence.states[verb + 1] in ("VN", "BEEN"):
        return None
    if sentence.states[verb - 1] == "ADV":
        return None
    return put(verb, f"{'does' if state == 'VS' else 'do'} not {infinitive(word, state)}")


def _of_existence(sentence: Sentence, claim: Claim) -> Edit | None:
    """From "a dog" to "no dog", and from "there is no dog" back."""
    subject = claim.subject
    if not subject.head or subject.head in listed("amounts") | among("relational") or sentence.has(among("limiting")):
        return None
    if not sentence.text(subject.body, subject.end).islower() or sentence.lower[subject.body] in listed("amounts") - {
        "little"
    }:
        return None
    if subject.head in among("groups") and claim.verb is not None and not claim.there:  # "No group of men are".
        return None
    if claim.verb is None and not is_caption(sentence):
        return None
    opening = "" if claim.verb is not None else "there are " if subject.many else "there is "
    if subject.determiner in ("a", "an", "at least one") or (subject.many and subject.determiner in ("", "some")):
        if sentence.has(frozenset(["several", "many", "multiple", "various", "numerous"]), subject.start, subject.end):
            return None
        return edit("contrary" if subject.many else "opposite", Change(subject.start, subject.body, opening + "no"))
    if subject.determiner == "one" and subject.head in among("pictures"):
        return edit("contrary", put(subject.start, opening + "no"))
    if subject.determiner == "no" and claim.there and noun(subject.head).number != "mass":
        word = "some" if subject.many else "at least one"
        return edit("contrary" if subject.many else "opposite", put(subject.start, word))
    return None
