"""Open questions about what captions say, where the picture leaves one answer."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from semlens.knowledge import related
from semlens.language import noun
from semlens.language.questioning import Fact, Thing, kind_of
from semlens.language.questioning.vocabulary import listed, rows
from semlens.language.questioning.wording import participle, predicate
from semlens.language.rewriting.inflection import in_number
from semlens.probes.testimony import POSTURES, Testimony

_OPPOSITE = {"man": "woman", "woman": "man", "boy": "woman", "girl": "man"}
_WITHIN = ("in", "on", "at", "inside")
_ROOMS = ("bathroom", "kitchen", "bedroom", "lounge")


class Asked(NamedTuple):
    """`wordings` mean the same. `wrong` are answers that are surely wrong."""

    family: str
    form: str
    wordings: tuple[str, ...]
    answer: str
    wrong: tuple[str, ...]


def open_questions(testimony: Testimony) -> Iterator[tuple[Asked, str]]:
    """Each with the caption that it comes from."""
    for fact, caption in testimony.facts.items():
        asking = [_who, _which]
        if testimony.is_identifiable(fact.subject):
            asking += [_object, _support, _activity, _where]
        else:
            testimony.declined["not clear which one is meant"] += 1
        for asked in filter(None, (ask(testimony, fact) for ask in asking)):
            if noun(asked.answer).lemma not in asked.wordings[0].split():
                yield asked, caption.text
    yield from _room(testimony)


def _object(testimony: Testimony, fact: Fact) -> Asked | None:
    thing, verb = fact.object, fact.verb
    if not thing or verb in ("wear", "use", "walk") or thing.kind in ("food", "person", "meal", "wave"):
        return None
    verbs = ("hold", "carry") if verb in ("hold", "carry") else (verb,)
    said = [other for other in testimony.said_of(fact.subject) if other.verb in verbs and other.object]
    if not _agree(testimony, said, [other.object for other in said], thing):
        return None
    sport = verb == "play" and thing.name.text in listed("sports")
    form, what = ("What sport is S playing?", "what sport") if sport else ("What is S V-ing?", "what")
    wordings = _about(fact.subject, what, participle(verb))
    names = Counter(
        t.name.text.lower() for t in testimony.things if (t.kind, t.many) == (thing.kind, thing.many) and t.clear
    )
    answer = max(names, key=lambda name: (names[name], len(name))) if verb != "play" else thing.name.text
    return Asked("object", form, wordings, answer, _unseen(testimony, verb, thing.kind))


def _support(testimony: Testimony, fact: Fact) -> Asked | None:
    place = fact.place
    if not place or fact.object or fact.preposition != "on" or place.kind not in listed("supports"):
        return None
    said = [other for other in testimony.said_of(fact.subject) if other.preposition == "on" and not other.object]
    if fact.verb not in ("", "sleep", *POSTURES) or not _agree(testimony, said, [f.place for f in said], place):
        return None
    if len(said) < testimony.quorum or not (fact.subject.alive or fact.subject.kind == "teddy bear"):
        return None
    wordings = _about(fact.subject, "what", f"{participle(fact.verb)} on".strip())
    return Asked(
        "object", "What is S V-ing on?", wordings, place.name.text.lower(), _unseen(testimony, "on", place.kind)
    )


def _activity(testimony: Testimony, fact: Fact) -> Asked | None:
    if not fact.subject.alive or not (deed := _deed(fact)):
        return None
    deeds = [found for other in testimony.said_of(fact.subject) if (found := _deed(other))]
    if len(deeds) < testimony.quorum or set(deeds) != {deed}:
        return None
    answer = participle(fact.pastime) if fact.pastime else predicate(replace(fact, preposition="", place=None)).lower()
    wrong = tuple(
        other for other in rows("answers")["doing"] if not any(w[:3] == other[:3] for w in (answer, *testimony.words))
    )
    return Asked("what", "What is S doing?", _about(fact.subject, "what", "doing"), answer, wrong)


def _deed(fact: Fact) -> tuple[str, str] | None:
    if fact.pastime:
        return fact.pastime, ""
    return (fact.verb, fact.object.kind) if fact.object and fact.verb in listed("tasks") else None


def _where(testimony: Testimony, fact: Fact) -> Asked | None:
    place = fact.place
    if not place or not place.setting or fact.preposition not in _WITHIN:
        return None
    places = [other.place for other in testimony.said_of(fact.subject) if other.place and other.preposition in _WITHIN]
    if len(testimony.settings) > 1 or any(other.kind != place.kind for other in places):
        testimony.declined["more than one right answer"] += 1
        return None
    if not fact.subject.alive and fact.subject.kind not in listed("vehicles"):
        return None
    wordings = _about(fact.subject, "where", "" if fact.object else participle(fact.verb))
    return Asked("where", "Where is S?", wordings, place.name.text, _elsewhere(testimony))


def _room(testimony: Testimony) -> Iterator[tuple[Asked, str]]:
    for caption in testimony.captions:
        if (room := caption.subject) and room.setting in _ROOMS and not room.many:
            if len(testimony.settings) == 1 and testimony.settings[room.setting] >= testimony.quorum:
                wordings = "in what kind of room was this picture taken", "what kind of room is this"
                answer = rows("settings")[room.setting][0]
                yield Asked("where", "What room is this?", wordings, answer, _elsewhere(testimony)), caption.text
            return


def _who(testimony: Testimony, fact: Fact) -> Asked | None:
    subject = fact.subject
    if subject.kind != "person" or subject.many or len(subject.may_be) > 1 or not _singles_out(fact):
        return None
    if not testimony.is_identifiable(subject):
        return None
    [answer] = subject.may_be
    others = [thing for thing in testimony.things if thing.kind == "person" and answer not in thing.may_be]
    # A second person may be doing it too, unless it is to one thing and the captions agree on who does.
    if others and not _is_sole_doer(testimony, fact):
        testimony.declined["more than one right answer"] += 1
        return None
    doing = predicate(replace(fact, preposition="", place=None) if fact.object else fact, definite=bool(others))
    return Asked("who", "Who is V-ing?", (f"who is {doing}", f"who can be seen {doing}"), answer, (_OPPOSITE[answer],))


def _singles_out(fact: Fact) -> bool:
    supported = fact.place and fact.preposition == "on" and fact.place.kind in listed("supports")
    if fact.object:
        return fact.object.kind not in listed("everywhere")
    return bool(fact.verb in listed("pastimes") or (fact.verb in POSTURES and supported))


def _is_sole_doer(testimony: Testimony, fact: Fact) -> bool:
    if not fact.object or fact.object.many or fact.verb != "hold" or not testimony.is_identifiable(fact.object):
        return False
    said = [other for caption in testimony.captions for other in caption.facts]
    doers = [f.subject for f in said if f.verb == fact.verb and f.object and f.object.kind == fact.object.kind]
    return len(doers) >= testimony.quorum and all(doer.may_be == fact.subject.may_be for doer in doers)


def _which(testimony: Testimony, fact: Fact) -> Asked | None:
    subject = fact.subject
    for sort, kinds in (("animal", listed("species")), ("vehicle", listed("vehicles"))):
        if subject.kind in kinds and fact.preposition != "with":
            if any(kind in kinds and kind != subject.kind for kind in testimony.kinds):
                testimony.declined["more than one right answer"] += 1
                return None
            # Captions pass over the other traffic, and "bike" may be either kind.
            traffic = fact.place and fact.place.setting == "street" and not testimony.instances(subject.kind)
            if subject.name.lemma == "bike" or (sort == "vehicle" and (traffic or not fact.place)):
                return None
            what, doing = f"what kind of {sort}{'s' * subject.many}", predicate(fact, definite=not fact.object)
            wordings = f"{what} {subject.name.be} {doing}", f"{what} can be seen {doing}"
            answer = in_number(subject.kind, subject.many) or subject.kind
            return Asked("what", f"What {sort} is V-ing?", wordings, answer, _unseen(testimony, sort, subject.kind))
    return None


def _about(subject: Thing, what: str, rest: str) -> tuple[str, ...]:
    start = f"{what} {subject.name.be} the {subject.name.text}"
    return f"{start} {rest}".strip(), f"in this picture, {start} {rest}".strip()


def _agree(testimony: Testimony, said: Iterable[Fact], answers: Iterable[Thing | None], answer: Thing) -> bool:
    if any(fact.partial for fact in said) or any(other and other.kind != answer.kind for other in answers):
        testimony.declined["more than one right answer"] += 1
        return False
    return True


def _unseen(testimony: Testimony, question: str, answer: str) -> tuple[str, ...]:
    """Where one answer is right, another that is nothing like it is wrong."""
    return tuple(
        other
        for other in rows("answers").get(question, ())
        if kind_of(other) not in testimony.kinds
        and other not in testimony.words
        and not related(noun(other), noun(answer))
    )


def _elsewhere(testimony: Testimony) -> tuple[str, ...]:
    return tuple(words[0] for setting, words in rows("settings").items() if testimony.is_elsewhere(setting))
