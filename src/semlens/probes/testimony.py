"""What an image's captions and scene agree on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from semlens.core import Entity
from semlens.core.scene import area
from semlens.knowledge import related
from semlens.language import noun
from semlens.language.questioning import Caption, Fact, Thing, kind_of, read_caption
from semlens.language.questioning.things import ANYONE
from semlens.language.questioning.vocabulary import are_apart, heading, listed
from semlens.language.rewriting.vocabulary import among
from semlens.probes.evidence import Evidence
from semlens.probes.things import SEVERAL_CAPTIONS

POSTURES = ("sit", "stand", "lie")
# An instance this much smaller than the largest of its kind is not taken for "the" one.
_BACKGROUND = 0.2
# A subject that covers less of the picture is hard to make out.
_TINY = 0.005
_MOVING = ("down", "along", "through", "across", "over")


class Testimony:
    def __init__(self, evidence: Evidence, declined: Counter[str]) -> None:
        self.evidence, self.declined = evidence, declined
        self.captions = [read_caption(text) for text in dict.fromkeys(evidence.sample.captions)]
        self.quorum = 2 if len(self.captions) >= SEVERAL_CAPTIONS else 1
        self.words = frozenset().union(*(caption.words for caption in self.captions))
        self.things = [thing for caption in self.captions for thing in caption.things]

    @cached_property
    def facts(self) -> dict[Fact, Caption]:
        """Each fact, less the parts of it that are in doubt, with the caption that it comes from."""
        found: dict[Fact, Caption] = {}
        for caption in self.captions:
            if not caption.facts:
                self.declined["caption not understood"] += 1
            for fact in caption.facts:
                if sure := self._sure_part(fact):
                    found.setdefault(sure, caption)
                else:
                    self.declined["no other caption bears it out"] += 1
        return found

    @cached_property
    def settings(self) -> Counter[str]:
        """How many captions name each setting."""
        return Counter(s for c in self.captions for s in dict.fromkeys(thing.setting for thing in c.things) if s)

    @cached_property
    def kinds(self) -> list[str]:
        """All that is mentioned or labelled."""
        return list(dict.fromkeys([*(thing.kind for thing in self.things), *self._instances]))

    def may_have_more(self, kind: str) -> bool:
        """Whether a caption hints at others, as "a third" does, and no labels say how many there are."""
        return not self.instances(kind) and not self.words.isdisjoint(among("further"))

    def instances(self, kind: str) -> list[Entity]:
        return self._instances.get(kind, [])

    def said_of(self, subject: Thing) -> Iterator[Fact]:
        """Whatever any caption says of what may be the same subject."""
        return (fact for caption in self.captions for fact in caption.facts if _may_match(fact.subject, subject))

    def is_identifiable(self, thing: Thing) -> bool:
        """Whether "the" and its name pick out one thing, or one group."""
        mentions = [[other for other in caption.things if _may_match(other, thing)] for caption in self.captions]
        if any(len(found) > 1 for found in mentions) or self.may_have_more(thing.kind):
            return False
        if thing.many or any(found[0].many or found[0].crowd for found in mentions if found):
            whole = all(found[0].many for found in mentions if found)
            return thing.many and whole and not (thing.kind == "person" and any(m[0].crowd for m in mentions if m))
        sizes = [entity.area or area(entity.xyxy or (0, 0, 1, 1)) for entity in self.instances(thing.kind)]
        told_apart = max(sum(other.kind == thing.kind for other in caption.things) for caption in self.captions)
        return sum(size >= _BACKGROUND * max(sizes) for size in sizes) <= told_apart

    def rules_out(self, thing: Thing) -> bool:
        return thing.kind not in self.kinds and self.evidence.lacks(thing.name)

    def is_elsewhere(self, setting: str | None) -> bool:
        """Whether the picture is surely taken somewhere that is not, and does not show, this setting."""
        return setting is not None and bool(self._hinted) and all(are_apart(own, setting) for own in self._hinted)

    def posture(self, subject: Thing) -> str | None:
        """The one posture that captions give. Of a cat or a dog, they say "sitting" for lying too."""
        verbs = [fact.verb for fact in self.said_of(subject) if fact.verb in POSTURES]
        sure = subject.alive and not subject.many and len(verbs) >= self.quorum and len(set(verbs)) == 1
        return verbs[0] if sure and (verbs[0] != "sit" or subject.kind == "person") else None

    @cached_property
    def _hinted(self) -> set[str]:
        """Every setting that a word points to, provided that one of them is agreed."""
        if all(votes < self.quorum for votes in self.settings.values()):
            return set()
        return {*self.settings, *(heading("settings")[word] for word in self.words & heading("settings").keys())}

    @cached_property
    def _instances(self) -> dict[str, list[Entity]]:
        found: dict[str, list[Entity]] = {}
        for entity in scene.entities if (scene := self.evidence.sample.scene) else ():
            found.setdefault(kind_of(entity.name), []).append(entity)
        return found

    def _sure_part(self, fact: Fact) -> Fact | None:
        subject, target, place = (t and self._vouched(t) for t in (fact.subject, fact.object, fact.place))
        if not subject or (fact.object and not target) or self._is_tiny(subject):
            return None
        if any(other and other.kind == subject.kind for other in (target, place)):  # As "a cow next to the cow".
            return None
        verb, said = fact.verb, list(self.said_of(subject))
        if any(_are_rivals(target, other.object) for other in said if other.verb == verb):
            return None
        if any(
            _are_rivals(place, other.place) for other in said if "with" not in (fact.preposition, other.preposition)
        ):
            place = None
        if verb in POSTURES:
            verb = verb if verb == self.posture(subject) else ""
        elif verb in ("walk", "run") and not target:
            verb = verb if sum(other.verb == verb for other in said) >= self.quorum else ""
        elif verb in listed("idle") and fact.preposition not in _MOVING:
            verb = ""
        if not verb and fact.preposition in _MOVING:
            return None
        if not (target or place or verb in listed("pastimes")):
            return None
        return Fact(subject, verb, target, fact.preposition if place else "", place, fact.partial)

    def _is_tiny(self, thing: Thing) -> bool:
        scene = self.evidence.sample.scene
        shares = [scene.coverage(entity) or 1 for entity in self.instances(thing.kind)] if scene else []
        return max(shares, default=1) < _TINY

    def _vouched(self, thing: Thing) -> Thing | None:
        """The thing if it is borne out. A man whom no other caption calls one becomes a person."""
        alike = [[other for other in caption.things if other.kind == thing.kind] for caption in self.captions]
        votes = sum(any(other.many for other in found) if thing.many else bool(found) for found in alike)
        labelled = len(self.instances(thing.kind)) > thing.many
        if votes + labelled < self.quorum or self.evidence.lacks(thing.name):
            return None
        if thing.kind == "person":
            return (
                thing
                if self._is_agreed(thing, alike)
                else replace(thing, name=noun("people" if thing.many else "person"))
            )
        named = sum(any(other.name == thing.name for other in found) for found in alike)
        if named < self.quorum and thing.name.lemma != thing.kind and thing.kind in listed("species"):
            return None
        return None if not labelled and self._is_disputed(thing) else thing

    def _is_agreed(self, person: Thing, people: list[list[Thing]]) -> bool:
        if person.may_be == ANYONE:
            return sum(any(other.name == person.name for other in found) for found in people) >= self.quorum
        votes = sum(any(other.may_be <= person.may_be for other in found) for found in people)
        against = sum(bool(found) and not any(other.may_be & person.may_be for other in found) for found in people)
        return votes >= self.quorum and not against

    def _is_disputed(self, thing: Thing) -> bool:
        """Whether a caption has another animal or vehicle in its place, as "goat" for "sheep"."""
        rivals = next((kinds for kinds in map(listed, ("species", "vehicles")) if thing.kind in kinds), frozenset())
        return any(
            caption.subject.kind in rivals and related(noun(caption.subject.kind), noun(thing.kind))
            for caption in self.captions
            if caption.subject and all(other.kind != thing.kind for other in caption.things)
        )


def _may_match(first: Thing, second: Thing) -> bool:
    return first.kind == second.kind and bool(first.may_be & second.may_be)


def _are_rivals(first: Thing | None, second: Thing | None) -> bool:
    """Whether two captions may be calling one thing by the names of two: a couch and a chair."""
    if not first or not second or first.kind == second.kind or first.setting:
        return False
    return related(noun(first.kind), noun(second.kind))
