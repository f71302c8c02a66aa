"""The same statement in another construction."""

from collections.abc import Iterator

from semlens.language.rewriting.claims import Claim, Reading, is_alone, is_caption, is_plain
from semlens.language.rewriting.inflection import agreeing
from semlens.language.rewriting.roles import turned_round
from semlens.language.rewriting.sentences import Change, Edit, Sentence, edit, put
from semlens.language.rewriting.vocabulary import among, table


def paraphrase(reading: Reading) -> Iterator[Edit]:
    sentence = reading.sentence
    yield from turned_round(reading)
    yield from _sides(sentence)
    if claim := reading.only:
        yield from _with_or_without_there(reading, claim)
        yield from _frame_moved(reading, claim)
    for at, word in enumerate(sentence.lower):
        if word in table("preposition_synonyms") and sentence.states[at] == "PREP" and at + 1 in sentence.phrases:
            if sentence.lower[at - 1] not in ("right", "very", "up", "from", "the", "a"):
                yield edit("equivalent", put(at, table("preposition_synonyms")[word]))
        elif word == "total" and sentence.lower[at - 1] == "in" and at + 1 == len(sentence):
            yield edit("equivalent", Change(at - 1, at + 1, "altogether"))


def _sides(sentence: Sentence) -> Iterator[Edit]:
    """Between "the left image" and "the image on the left"."""
    for phrase in sentence.phrases.values():
        if phrase.determiner != "the" or phrase.head not in among("pictures") or phrase.many:
            continue
        inner, after = sentence.lower[phrase.body : phrase.end - 1], sentence.lower[phrase.end : phrase.end + 3]
        if inner in (("left",), ("right",)) and after[0] != "of":
            yield edit("equivalent", Change(phrase.body, phrase.end, f"{phrase.head} on the {inner[0]}"))
        placed = not inner and after in (("on", "the", "left"), ("on", "the", "right"))
        if placed and sentence.ending_at(phrase.end + 3) and sentence.states[phrase.end + 3] != "AND":
            yield edit("equivalent", Change(phrase.body, phrase.end + 3, f"{after[2]} {phrase.head}"))


def _with_or_without_there(reading: Reading, claim: Claim) -> Iterator[Edit]:
    sentence, subject, verb = reading.sentence, claim.subject, claim.verb
    counted = sentence.states[subject.body - 1] == "NUM" and "the" not in subject.determiner
    if not subject.head or reading.is_frame(subject) or subject.head in ("couple", "lot", "bunch", "number", "total"):
        return
    if subject.determiner not in ("a", "an", "some", "at least one", "exactly one") and not (counted and subject.many):
        return
    if verb is None:
        if "COMMA" not in sentence.states and is_caption(sentence):
            yield edit("equivalent", Change(0, 0, "there are" if subject.many else "there is"))
        return
    placed = sentence.states[claim.predicate] in ("VG", "PREP") and is_alone(sentence, claim)
    if placed and sentence.states[verb] == "BE" and is_plain(sentence, claim.predicate, claim.end):
        be, words = agreeing(sentence.lower[verb], "BE", subject.many), sentence.text(subject.start, subject.end)
        if claim.there:
            yield edit("equivalent", Change(verb - 1, subject.end, f"{words} {be}"))
        else:
            yield edit("equivalent", Change(subject.start, verb + 1, f"there {be} {words}"))


def _frame_moved(reading: Reading, claim: Claim) -> Iterator[Edit]:
    """Where "in the left image" stands, and whether the image is the subject."""
    sentence = reading.sentence
    if len(reading.frames) != 1 or claim.verb is None or sentence.has(among("denying")):
        return
    start, end, _ = reading.frames[0]
    frame, plain = sentence.text(start, end), is_plain(sentence, claim.verb + 1, claim.end)
    if start == claim.subject.start and end == claim.verb and sentence.lower[end] in among("showing"):
        shown = sentence.phrases.get(end + 1)
        if not shown or not reading.fixed or shown.head in among("relational") or shown.determiner[:3] == "the":
            return
        if plain and (shown.many or shown.determiner) and frame.startswith("the "):
            yield edit("equivalent", Change(start, end + 1, f"in {frame} , there {'are' if shown.many else 'is'}"))
    elif sentence.lower[start - 1] == "in" and end == len(sentence) and claim.there and claim.verb == 1 and plain:
        yield edit("equivalent", Change(0, 0, f"in {frame} ,"), Change(start - 1, end, ""))
    elif start == 1 and sentence.lower[0] == "in" and claim.there and claim.verb - end <= 2 and plain:
        yield edit("equivalent", Change(0, claim.verb - 1, ""), Change(claim.end, claim.end, f"in {frame}"))
