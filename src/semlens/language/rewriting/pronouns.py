"""Noun phrases replaced by pronouns: "someone" says less than "a woman", and "nobody" contradicts it."""

from collections.abc import Iterator

from semlens.language.nouns import noun
from semlens.language.rewriting.claims import Claim, Reading, is_alone, is_caption, is_plain
from semlens.language.rewriting.counts import one_each
from semlens.language.rewriting.inflection import agreeing, infinitive
from semlens.language.rewriting.sentences import Change, Edit, Phrase, Sentence, edit, lacks_article, put
from semlens.language.rewriting.vocabulary import among, being, fields_of
from semlens.language.words import listed

_DENIED = {"someone": "no one", "somebody": "nobody", "something": "nothing"}
_PLACING = frozenset(["near", "along", "between", "playing"])


def pronoun_preserving(reading: Reading) -> Iterator[Edit]:
    sentence, claim = reading.sentence, reading.only
    framing = {at for start, end, _ in reading.frames for at in range(start, end)}
    said = frozenset(word for at, word in enumerate(sentence.lower) if at not in framing)
    if not claim or said & (among("denying", "capping", "limiting", "pretend") | {"more than"}):
        return
    if said & {"another", "other", "second"} or any(force == "other" for *_, force in reading.frames):
        return
    for phrase in sentence.phrases.values():
        if not _is_replaceable(sentence, phrase):
            continue
        subject, before = phrase is claim.subject, sentence.lower[phrase.start - 1]
        acts = subject and is_alone(sentence, claim)
        if being(phrase.head) == "person" and (acts or (not subject and before not in ("of", "and", ","))):
            yield edit("entailed", Change(phrase.start, phrase.end, "someone"))
            if acts and reading.is_whole(claim) and not claim.there and (pronoun := _personal(phrase.head)):
                yield edit("entailed", Change(phrase.start, phrase.end, pronoun))
        elif _is_handled(sentence, phrase) or (acts and being(phrase.head) == "animal"):
            yield edit("entailed", Change(phrase.start, phrase.end, "something"))


def pronoun_inverting(reading: Reading) -> Iterator[Edit]:
    sentence, claim = reading.sentence, reading.only
    if not claim or (pins := reading.pinned(claim)) is None or not is_alone(sentence, claim):
        return
    subject, verb = claim.subject, claim.verb
    if not is_plain(sentence, claim.predicate + 1, claim.end) or sentence.has(
        among("sharing", "limiting"), subject.end
    ):
        return
    if sentence.states[claim.predicate] not in ("VG", "VS", "V", "PREP") or reading.is_frame(subject):
        return
    if pins and reading.frames[0][0] > subject.start:
        pins = (pins[0]._replace(text=pins[0].text.replace("each", "any")),)
    if denied := _DENIED.get(sentence.lower[subject.start]):
        yield edit("opposite" if reading.is_whole(claim) else "contrary", put(subject.start, denied), *pins)
        return
    if not subject.head or subject.head in among("relational", "groups", "pictures"):
        return
    if sentence.has(among("denying", "capping", "limiting", "pretend") | {"more"}, 0, subject.end):
        return
    if not being(subject.head) and (not subject.determiner or "person" in fields_of(subject.head)):
        return
    if sentence.has((among("referring") - {"one"}) | among("mutual"), subject.end):
        return
    if sentence.lower[claim.predicate] == "wearing" and "VG" in sentence.states[claim.predicate + 1 :]:
        return
    pronoun = "nobody" if being(subject.head) == "person" else "nothing"
    if not _suits_denial(reading, claim):
        return
    if verb is not None:
        agreement = put(verb, agreeing(sentence.lower[verb], sentence.states[verb], False))
        yield edit("contrary", Change(subject.start, subject.end, pronoun), agreement, *pins)
    elif is_caption(sentence):
        yield edit("contrary", Change(subject.start, subject.end, f"{pronoun} is"), *pins)


def _suits_denial(reading: Reading, claim: Claim) -> bool:
    """Whether the predicate still reads well of "nobody" or "nothing", which are singular and name no kind of thing."""
    sentence, subject, at = reading.sentence, claim.subject, claim.predicate
    later = [phrase for phrase in sentence.phrases.values() if phrase.start > at and not reading.is_frame(phrase)]
    if any(lacks_article(sentence, phrase) or phrase.determiner.startswith("at least") for phrase in later):
        return False
    if subject.many and (any(one_each(sentence, subject)) or sentence.has(listed("collective") - _PLACING, at)):
        return False
    state = sentence.states[at]
    if state == "PREP" and claim.verb is None and not {"VG", "VN"}.isdisjoint(sentence.states[at:]):
        return False  # In "a man in a poncho riding a mule", the predicate may start later.
    if being(subject.head) == "person" or state == "PREP":
        return bool(later) or being(subject.head) == "person"
    placing = infinitive(sentence.lower[at], state) in among("postures", "moving") and sentence.states[at + 1] == "PREP"
    return bool(later) and (placing or (state == "VG" and being(subject.head) == "animal"))


def _is_replaceable(sentence: Sentence, phrase: Phrase) -> bool:
    """One whole thing, named once."""
    if phrase.determiner not in ("a", "an", "the") or not phrase.head or phrase.many:
        return False
    if phrase.head in among("relational", "groups", "pictures") or sentence.lower.count(phrase.head) > 1:
        return False
    joined = sentence.lower[phrase.end] == "of" or sentence.states[phrase.end] in ("AND", "COMMA", "WHO")
    return not joined and phrase.end not in sentence.phrases and noun(phrase.head).number != "plural"


def _is_handled(sentence: Sentence, phrase: Phrase) -> bool:
    """Whether a lifeless thing is the object of something done to it or placed by it."""
    if being(phrase.head) or phrase.determiner == "the":
        return False
    at = phrase.start - 1
    verb = sentence.states[at] in ("V", "VS", "VG") and infinitive(sentence.lower[at], sentence.states[at])
    return verb in among("asymmetric_verbs") or sentence.lower[at] in ("next to", "beside", "behind", "in front of")


def _personal(head: str) -> str | None:
    return "he" if head in among("male") else "she" if head in among("female") else None
