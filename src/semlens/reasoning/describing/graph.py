"""A scene description graph: entities with their traits, the events and relations between them, and the place."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple
from xml.etree import ElementTree

from semlens.core import Relation, Scene
from semlens.language.graphs import triples
from semlens.language.words import tags, verb_base

# In each file that `describe` writes. It replaces no other.
MARK = "semlens describe"

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# FACTUAL's predicates that start with a verb's spelling and tell of no event.
_STATES = ("have", "near", "next", "like", "inside", "outside", "down", "up", "off", "out", "round")
_PLACES = frozenset(["on", "in", "at", "near", "by", "under", "over", "next", "inside", "behind", "down", "along"])


class Place(NamedTuple):
    """`phrase` is as in "on a beach"."""

    name: str
    phrase: str
    confidence: float


class Event(NamedTuple):
    """`roles` map to entities. One that only knowledge suggests is a `guess`, and is not in the scene."""

    verb: str
    preposition: str
    roles: dict[str, int]
    confidence: float
    guess: bool = False


def event_of(relation: Relation, guess: bool = False) -> Event | None:
    """None for a relation with no verb.

    >>> event_of(Relation(0, "sit on", 1))[:3], event_of(Relation(0, "on top of", 1))
    (('sit', 'on', {'agent': 0, 'location': 1}), None)
    """
    verb, _, rest = relation.predicate.partition(" ")
    if not verb or verb in _STATES or "V" not in tags(verb):
        return None
    role = "location" if rest.partition(" ")[0] in _PLACES else "instrument" if rest == "with" else "recipient"
    return Event(verb, rest, {"agent": relation.subject, role: relation.object}, relation.confidence, guess)


def is_activity(attribute: str) -> bool:
    """As "standing", which FACTUAL makes an attribute."""
    return attribute.endswith("ing") and "VG" in tags(attribute)


@dataclass(frozen=True)
class Description:
    """`counts` and `sources` go with the scene's entities. `revisions` are what was doubted, and what became of it."""

    scene: Scene
    counts: tuple[int | None, ...]
    sources: tuple[tuple[str, ...], ...]
    places: tuple[Place, ...]
    guesses: tuple[Relation, ...] = ()
    revisions: tuple[dict[str, Any], ...] = ()

    @property
    def events(self) -> list[Event]:
        found = [*map(event_of, self.scene.relations), *(event_of(guess, True) for guess in self.guesses)]
        for index, entity in enumerate(self.scene.entities):
            doing = ((verb_base(word), share) for word, share in entity.attributes.items() if is_activity(word))
            found += (Event(verb, "", {"agent": index}, share) for verb, share in doing)
        return [event for event in found if event]

    def to_json(self) -> dict[str, Any]:
        entities = [
            {
                "name": entity.name,
                "confidence": round(entity.confidence, 3),
                "count": count,
                "traits": [word for word in entity.attributes if not (word.isdigit() or is_activity(word))],
                "box": entity.xyxy and list(entity.xyxy),
                "sources": list(sources),
            }
            for entity, count, sources in zip(self.scene.entities, self.counts, self.sources, strict=True)
        ]
        place = self.places[0]
        return {
            "triples": triples(self.scene),
            "scene": {"name": place.name, "confidence": round(place.confidence, 3)},
            "entities": entities,
            "events": [event._asdict() | {"confidence": round(event.confidence, 3)} for event in self.events],
            "relations": [[r.subject, r.predicate, r.object] for r in self.scene.relations if not event_of(r)],
            "revisions": list(self.revisions),
        }


def graphml(result: dict[str, Any]) -> bytes:
    """The paper's graph, from what `describe` returns: nodes of four kinds, and labelled edges."""
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = {"label": "string", "kind": "string", "confidence": "double", "count": "int", "guess": "boolean"}
    for key, kind in (keys | {"role": "string"}).items():
        named = {"id": key, "for": "edge" if key == "role" else "node", "attr.name": key, "attr.type": kind}
        ElementTree.SubElement(root, "key", named | ({"attr.name": "label"} if key == "role" else {}))
    graph = ElementTree.SubElement(root, "graph", edgedefault="directed")
    ElementTree.SubElement(graph, "desc").text = MARK

    def add(tag: str, identity: dict[str, str], **data: Any) -> None:
        element = ElementTree.SubElement(graph, tag, identity)
        for key, value in data.items():
            if value is not None:
                text = str(value).lower() if isinstance(value, bool) else _NOT_XML.sub("\ufffd", str(value))
                ElementTree.SubElement(element, "data", key=key).text = text

    edges = [(f"entity{first}", f"entity{second}", predicate) for first, predicate, second in result["relations"]]
    add("node", {"id": "scene"}, label=result["scene"]["name"], kind="scene", confidence=result["scene"]["confidence"])
    for index, entity in enumerate(result["entities"]):
        own = f"entity{index}"
        add(
            "node",
            {"id": own},
            label=entity["name"],
            kind="entity",
            confidence=entity["confidence"],
            count=entity["count"],
        )
        edges.append(("scene", own, "component"))
        for place, trait in enumerate(entity["traits"]):
            add("node", {"id": f"trait{index}.{place}"}, label=trait, kind="trait")
            edges.append((own, f"trait{index}.{place}", "trait"))
    for index, event in enumerate(result["events"]):
        own, label = f"event{index}", f"{event['verb']} {event['preposition']}".strip()
        add("node", {"id": own}, label=label, kind="event", confidence=event["confidence"], guess=event["guess"])
        edges += [(own, f"entity{entity}", role) for role, entity in event["roles"].items()]
        edges.append((own, "scene", "location"))
    for source, target, role in edges:
        add("edge", {"source": source, "target": target}, role=role)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
