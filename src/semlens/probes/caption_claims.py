"""Yes/no claims from captions, in pairs of a true and a false one whose words are equally likely to be either."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from semlens.language.questioning import Claim, Fact, Thing
from semlens.language.questioning.vocabulary import heading
from semlens.language.questioning.wording import predicate, there_is
from semlens.probes.caption_traits import Trait
from semlens.probes.context import Context
from semlens.probes.testimony import Testimony

CAPTION = "C"
_MOST_PAIRS = 3


class Judged(NamedTuple):
    """A claim may settle another whose `topic` lies within its own. `needs` is there just if this is true."""

    claim: Claim
    true: bool
    form: str
    topic: frozenset[str]
    parent: str
    needs: Thing | None = None


def contraries(trait: Trait, balanced: bool, rng: random.Random) -> list[Judged]:
    """A trait's value and a false one, or nothing.

    For balance, the second is drawn as if from another picture. Where it could be true here, neither is asked.
    """
    values = list(trait.usual if balanced else trait.false)
    if trait.value not in trait.usual or not values:
        return []
    [other] = rng.choices(values, [trait.usual[value] for value in values])
    if other not in trait.false:
        return []
    # A caption's claim may give a posture, but never a colour, a count or a time.
    topic = frozenset([trait.kind, trait.kind if trait.family == "posture" else trait.family])
    return [Judged(trait.claim(v), v != other, trait.family, topic, trait.parent) for v in (trait.value, other)]


def exchanged_claims(context: Context, own: Testimony) -> Iterator[list[Judged]]:
    """What this image's captions say and a partner rules out, each with the reverse."""
    rng, used = context.rng, set[frozenset[str]]()
    facts = rng.sample(list(own.facts), len(own.facts))
    if not facts:
        return
    for evidence in context.partners:
        if len(used) >= 2 * _MOST_PAIRS:
            break
        other = Testimony(evidence, Counter())
        if true := _refuted(facts, own, other, used, here=True):
            theirs = rng.sample(list(other.facts), len(other.facts))
            if false := _refuted(theirs, other, own, used, here=False):
                used |= {true.topic, false.topic}
                yield [true, false]
    if not used and context.must_balance:
        context.declined["no partner's caption is surely false here"] += 1
    elif not used:
        for fact in list({_topic(fact): fact for fact in facts}.values())[:_MOST_PAIRS]:
            yield [_judged(fact, own, True, fact.object or fact.subject)]


def _refuted(
    facts: list[Fact], source: Testimony, other: Testimony, used: set[frozenset[str]], here: bool
) -> Judged | None:
    for fact in facts:
        if _topic(fact) not in used:
            lacking = next(filter(other.rules_out, reversed(fact.things)), None)
            within = fact.place if fact.preposition in ("in", "on", "at", "down") else None
            settings = (
                fact.subject.setting,
                within.setting if within else None,
                heading("grounds").get(fact.pastime or ""),
            )
            if lacking or any(map(other.is_elsewhere, settings)):
                return _judged(fact, source, here, lacking)
    return None


def _judged(fact: Fact, source: Testimony, true: bool, needs: Thing | None) -> Judged:
    return Judged(
        there_is(fact.subject.name, predicate(fact)), true, CAPTION, _topic(fact), source.facts[fact].text, needs
    )


def _topic(fact: Fact) -> frozenset[str]:
    return frozenset(thing.kind for thing in fact.things[:2])
