"""Verbs replaced by synonyms and antonyms."""

from collections.abc import Iterator

from semlens.language.rewriting.claims import Reading, is_about_one, is_plain, is_present
from semlens.language.rewriting.inflection import conjugated, in_number, infinitive
from semlens.language.rewriting.nouns import ruling_out
from semlens.language.rewriting.sentences import Edit, Phrase, Sentence, edit, put
from semlens.language.rewriting.vocabulary import among, being, data, table

_ACTIVE = frozenset(["V", "VS", "VG", "BASE"])
# "Walking down a street" can be "running down" it, but "down" and "up" give most verbs another sense.
_DIRECTED = frozenset(["walk", "run", "jump", "leap", "travel"])


def verb_synonym(reading: Reading) -> Iterator[Edit]:
    sentence = reading.sentence
    for at, word, _ in _replacements(reading, "verb_synonyms"):
        if sentence.lower[at + 1] not in among("particles") or _base(sentence, at) in {*_DIRECTED, "lay"}:
            yield edit("equivalent", put(at, word))
    for at, word in enumerate(sentence.words):
        if sentence.states[at] == "VN" and word in table("participle_synonyms") and at + 1 not in sentence.phrases:
            yield edit("equivalent", put(at, table("participle_synonyms")[word]))
        elif word == "sitting" and sentence.states[at : at + 2] == ("VG", "PREP"):
            doer = _doer(reading, at)
            if doer and being(doer.head) == "person" and sentence.lower[at + 1] not in among("particles"):
                yield edit("equivalent", put(at, "seated"))


def verb_antonym(reading: Reading) -> Iterator[Edit]:
    """Of "the dog" the verb alone changes. Of "a dog" the old verb is also ruled out, since there may be two."""
    sentence = reading.sentence
    found = {
        at: (word, doer)
        for at, word, doer in _replacements(reading, "verb_antonyms")
        if sentence.lower[at + 1] not in among("particles") or _base(sentence, at) in _DIRECTED
        if not _is_on_its_body(sentence, at) and sentence.states[at + 1] != "AND"
        if word not in sentence.lower
    }
    for claim in reading.claims:
        at, pins = claim.predicate, reading.pinned(claim)
        if pins is not None and is_about_one(sentence, claim) and is_plain(sentence, at + 1, claim.end):
            if at in found:
                yield edit("contrary", put(at, found.pop(at)[0]), *pins)
            word = table("participle_antonyms").get(sentence.lower[at]) if sentence.states[at - 1] == "BE" else None
            if word and at not in sentence.phrases and sentence.lower[at + 1] not in ("to", "up"):
                yield edit("contrary", put(at, word), *pins)
    for at, (word, doer) in found.items():
        if doer and being(doer.head) and is_present(sentence, doer) and (name := in_number(doer.head, doer.many)):
            action = conjugated(_base(sentence, at), "VG").replace("laying", "lying")
            action += " anything" * (at + 1 in sentence.phrases)
            yield edit("contrary", put(at, word), ruling_out(reading, f"{name} {action}"))


def _is_on_its_body(sentence: Sentence, verb: int) -> bool:
    """As in "lying on its back" and "standing on all fours", which fit no other posture."""
    later = (phrase for phrase in sentence.phrases.values() if phrase.start > verb)
    return any(
        sentence.lower[phrase.start - 1] == "on" and phrase.head in among("body") and phrase.determiner != "the"
        for phrase in later
    )


def _base(sentence: Sentence, at: int) -> str:
    return infinitive(sentence.lower[at], sentence.states[at])


def _replacements(reading: Reading, name: str) -> Iterator[tuple[int, str, Phrase | None]]:
    """Each verb for which a table's condition holds, with its inflected replacement and its subject."""
    sentence = reading.sentence
    for at, state in enumerate(sentence.states):
        if state not in _ACTIVE or not sentence.words[at].islower():
            continue
        base = _base(sentence, at)
        for condition, verbs in data()[name].items():
            if base in verbs and _holds(condition, sentence, at, doer := _doer(reading, at)):
                yield at, conjugated(verbs[base], state), doer


def _holds(condition: str, sentence: Sentence, at: int, doer: Phrase | None) -> bool:
    has_object, head = at + 1 in sentence.phrases, doer.head if doer else ""
    match condition:
        case "object":
            after = sentence.lower[sentence.phrases[at + 1].end] if has_object else ""
            return has_object and after not in among("particles")
        case "no_object":
            return not has_object
        case "picture":
            return head in among("pictures")
        case "alive":
            return not has_object and bool(head and being(head)) and not sentence.has(among("pretend"))
        case "lifeless":
            alive = any(
                being(phrase.head) or not phrase.head for phrase in sentence.phrases.values() if phrase.end <= at
            )
            mounted = sentence.lower[at + 3] == "side"
            return not (has_object or alive or mounted) and bool(head) and head not in among("relational")
    return sentence.lower[at + 1] == condition


def _doer(reading: Reading, at: int) -> Phrase | None:
    """The subject of a verb, where that is certain."""
    sentence = reading.sentence
    for claim in reading.claims:
        if claim.predicate == at:
            return _member(sentence, claim.subject)
    before = sentence.ending_at(at) if sentence.states[at] == "VG" else None
    if before and sentence.states[before.start - 1] in ("PREP", "VG") and sentence.lower[before.start - 1] != "of":
        return None
    return before


def _member(sentence: Sentence, phrase: Phrase) -> Phrase:
    """The "cows" of "a herd of cows"."""
    if sentence.lower[phrase.end] == "of" and (not phrase.head or phrase.head in among("groups")):
        return sentence.phrases.get(phrase.end + 1, phrase)
    return phrase
