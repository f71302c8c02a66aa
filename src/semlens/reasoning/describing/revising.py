"""Deciding by soft logic which things are present, from the detector, the caption, the place and knowledge."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import permutations, product
from typing import Any

from semlens.knowledge.store import Knowledge
from semlens.reasoning.describing.perceiving import Percepts
from semlens.reasoning.describing.spotting import CANDIDATE, overlap
from semlens.softlogic import Program

# What only the detector found must be surer to be added than the caption's word must be to be kept.
_KEPT, _ADDED = 0.75, 0.9
_SAME_PLACE = 0.7


@dataclass(frozen=True)
class Revision:
    """`things` has, for each entity of the caption, the detector's name for it or else its own."""

    things: list[str]
    presence: dict[str, float]
    kept: dict[str, float]
    notes: tuple[dict[str, Any], ...]


@cache
def program() -> Program:
    return Program(files("semlens.reasoning.describing").joinpath("data/revision.psl").read_text(), "revision.psl")


def revise(percepts: Percepts, knowledge: Knowledge) -> Revision:
    things, facts = evidence(percepts, knowledge)
    names = list(facts["Detected"])
    solution = program().solve(facts, {"Present": names})
    presence = dict(zip(names, solution.values("Present").tolist(), strict=True))
    kept = {name: value for name, value in presence.items() if value > (_KEPT if name in things else _ADDED)}
    notes = [
        {
            "name": name,
            "detected": round(facts["Detected"][name], 3),
            "mentioned": name in things,
            "presence": round(value, 3),
            "kept": name in kept,
            "because": [
                push["rule"]
                for push in solution.explain("Present", name)["rules"]
                if (push["force"] > 0) == (name in kept) and len(push["atoms"]) > 1
            ][:3],
        }
        for name, value in presence.items()
        if (name in kept) != (name not in percepts.spots.searched or facts["Detected"][name] > _ADDED)
        or (name in things and name not in kept)
    ]
    return Revision(things, presence, kept, tuple(notes))


def evidence(percepts: Percepts, knowledge: Knowledge) -> tuple[list[str], dict[str, dict[Any, float]]]:
    """What each entity of the caption is called, and the observed atoms of `data/revision.psl`."""
    spots, best = percepts.spots, percepts.spots.best()
    scores = {name: box.scores[name] for name, box in best.items()}
    things = [spots.class_of(entity.name) for entity in percepts.told.entities]
    names = list(dict.fromkeys([*things, *sorted(name for name in scores if scores[name] >= CANDIDATE)]))
    detected = {name: spots.probability(scores.get(name, 0.0)) for name in names}
    places = {f"place: {place.name}": place for place in percepts.places}
    pairs = [(first, first, second) for first, second in permutations(names, 2)]
    pairs += [(key, place.name, name) for (key, place), name in product(places.items(), names)]
    support = {first: knowledge.support(first) for first in {first for _, first, _ in pairs}}
    return things, {
        "Detected": detected,
        "Hinted": {name: scores.get(name, 0.0) for name in names},
        "Searched": {name: 1.0 for name in names if name in percepts.spots.searched},
        "Mentioned": dict.fromkeys(things, 1.0),
        "Place": {key: place.confidence for key, place in places.items()},
        "Accompanies": {(key, second): support[first].get(second, 0.0) for key, first, second in pairs},
        "Denied": {(key, second): knowledge.denial(first, second) for key, first, second in pairs},
        "Rival": {
            (first, second): 1.0
            for first, second in permutations([name for name in names if name in best], 2)
            if overlap(best[first].xyxy, best[second].xyxy)[0] > _SAME_PLACE
        },
    }
