"""What has just one value in a picture: a thing's colour, a count, a posture, the time of day."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from semlens.language.questioning import Caption, Claim, Thing
from semlens.language.questioning.vocabulary import are_alike, listed, palettes, rows, section
from semlens.language.questioning.wording import it_is, participle, predicate, there_are_exactly
from semlens.language.rewriting.counts import spelled
from semlens.probes.testimony import Testimony
from semlens.probes.things import MOST_COUNTED


@dataclass(frozen=True, slots=True)
class Trait:
    """`questions` are two wordings that ask for `value`, if it has any. `claim` words any value as a yes/no claim.

    `usual` weighs the values that such things have in other pictures, and `false` are those that surely fail here.
    """

    family: str
    kind: str
    value: str
    parent: str
    questions: tuple[str, ...]
    claim: Callable[[str], Claim]
    usual: Mapping[str, int]
    false: tuple[str, ...]


def traits(testimony: Testimony) -> Iterator[Trait]:
    for find in (_colours, _counts, _postures, _time):
        yield from find(testimony)


def _colours(testimony: Testimony) -> Iterator[Trait]:
    if any(caption.monochrome for caption in testimony.captions):
        return
    coloured = [(t, c) for c in testimony.captions for t in c.things if t.colours and t.kind in palettes()]
    for kind in dict.fromkeys(thing.kind for thing, _ in coloured):
        said = [(thing, caption) for thing, caption in coloured if thing.kind == kind]
        thing, caption = min(said, key=lambda pair: (not pair[0].clear, len(pair[0].name.text)))
        garment = kind in listed("garments")
        if len({frozenset(other.colours) for other, _ in said}) > 1 or len(said) < (1 if garment else testimony.quorum):
            testimony.declined["captions do not agree on the colour"] += 1
        elif not (subject := _owned(testimony, thing) if garment else _sole(testimony, thing)):
            testimony.declined["not clear which one is meant"] += 1
        elif len(thing.colours) <= 2 and "patterned" not in thing.colours:
            usual, verb = palettes()[kind], thing.name.be
            seen = [*thing.colours, *testimony.words & listed("colours") - _colours_of_others(testimony, kind)]
            false = tuple(colour for colour in usual if not any(are_alike(colour, other) for other in seen))
            questions = f"what color {verb} {subject}", f"what is the color of {subject}"
            claim = partial(_coloured, subject, verb)
            yield Trait("colour", kind, " and ".join(thing.colours), caption.text, questions, claim, usual, false)


def _colours_of_others(testimony: Testimony, kind: str) -> set[str]:
    """Colours that belong to another whole thing, and so not to a stripe or a door of this one."""
    return {c for thing in testimony.things if thing.kind != kind and thing.kind in palettes() for c in thing.colours}


def _sole(testimony: Testimony, thing: Thing) -> str | None:
    sure = thing.clear and not thing.many and " of " not in thing.name.text and testimony.is_identifiable(thing)
    return f"the {thing.name.text}" if sure else None


def _owned(testimony: Testimony, garment: Thing) -> str | None:
    for fact in testimony.facts:
        if fact.verb == "wear" and fact.object == garment and (wearer := _sole(testimony, fact.subject)):
            return f"{wearer}'s {garment.name.text}"
    return None


def _coloured(subject: str, verb: str, colour: str) -> Claim:
    return it_is(subject, verb, colour, f"{verb} {subject} {colour} in color")


def _counts(testimony: Testimony) -> Iterator[Trait]:
    counted = {c.subject.kind: c for c in reversed(testimony.captions) if c.subject and c.subject.count}
    for caption in counted.values():
        if trait := caption.subject and _count(testimony, caption.subject, caption):
            yield trait
        else:
            testimony.declined["count in doubt"] += 1


def _count(testimony: Testimony, thing: Thing, caption: Caption) -> Trait | None:
    count, labelled = thing.count or 0, testimony.instances(thing.kind)
    mentions = [[other for other in each.things if other.kind == thing.kind] for each in testimony.captions]
    others = [other for found in mentions for other in found]
    if count > MOST_COUNTED or any(other.crowd or other.count not in (None, count) for other in others):
        return None
    if any(len(found) > 1 and (len(found) > count or any(other.many for other in found)) for found in mentions):
        return None
    if labelled and (len(labelled) != count or any(entity.crowd for entity in labelled)):
        return None
    if thing.kind == "person" and testimony.evidence.may_hide_people:
        return None
    if testimony.may_have_more(thing.kind):
        return None
    votes = sum(other.count == count for other in others)
    if not labelled and (votes < testimony.quorum or any(len(m) == 1 and not m[0].many for m in mentions)):
        return None
    name, doing = "people" if thing.kind == "person" else thing.name.text, ""
    if not labelled and thing.kind not in listed("species"):
        # Captions pass over the people and cars in the background, so only those who do the thing are counted.
        deeds = [f for f in testimony.facts if f.subject.count == count and f.object and f.verb != "wear"]
        if thing.kind != "person" or not deeds:
            return None
        doing = predicate(deeds[0])
    questions = f"how many {name} are {doing or 'there'}", f"how many {name} can be seen {doing}".strip()
    usual = section("usual")["count"]
    false = tuple(value for value in usual if value != str(count))
    return Trait(
        "count",
        thing.kind,
        str(count),
        caption.text,
        questions,
        partial(_counted, f"{name} {doing}".strip()),
        usual,
        false,
    )


def _counted(things: str, count: str) -> Claim:
    return there_are_exactly(f"{spelled(int(count))} {things}")


def _postures(testimony: Testimony) -> Iterator[Trait]:
    posed = {fact.subject.kind: fact for fact in testimony.facts if fact.verb == testimony.posture(fact.subject)}
    for kind, fact in posed.items():
        if kind not in ("cat", "dog", "bird", "bear") and (subject := _sole(testimony, fact.subject)):
            usual = section("usual")["person" if kind == "person" else "grazer"]
            # Someone who reclines may be said to sit or to lie.
            false = tuple(verb for verb in usual if verb != fact.verb and "stand" in (verb, fact.verb))
            yield Trait(
                "posture", kind, fact.verb, testimony.facts[fact].text, (), partial(_posed, subject), usual, false
            )


def _posed(subject: str, verb: str) -> Claim:
    state = participle(verb) + " down" * (verb == "lie")
    return it_is(subject, "is", state, f"does the picture show {subject} {state}")


def _time(testimony: Testimony) -> Iterator[Trait]:
    for caption in [caption for caption in testimony.captions if caption.time][:1]:
        time = caption.time or ""
        if not testimony.words.isdisjoint(rows("other_times")[time]):
            testimony.declined["captions do not agree on the time"] += 1
            return
        usual = section("usual")["time"]
        false = tuple(other for other in usual if other != time and time in usual)
        questions = "at what time of day was this picture taken", "what time of day does the picture show"
        if time in usual:
            questions = (
                "when was this picture taken, in the daytime or at night",
                "is it daytime or night in this picture",
            )
        yield Trait("when", "picture", time, caption.text, questions, _timed, usual, false)


def _timed(time: str) -> Claim:
    state = "taken at night" if time == "night" else "taken in the daytime"
    return it_is("this picture", "was", state, f"is it {time} in this picture")
