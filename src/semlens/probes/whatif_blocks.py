"""What-if questions about CLEVR's objects, labelled by running their own text on the scene."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from semlens.core import Scene
from semlens.formats.clevr import BLOCK_VALUES
from semlens.probes.context import Context
from semlens.probes.things import things_in
from semlens.reasoning.whatif.world import Thing, World, world_of

_TRIES, _COUNTS = 20, range(3)
# How far apart two objects must stand, across the floor, for their sides to be plain.
_CLEAR_GAP = 1.5

type Asked = tuple[str, dict[str, Any]]


def block_questions(context: Context, scene: Scene, budget: int) -> list[Asked]:
    """Each question's text, and its other fields. They come in sets that have each answer once."""
    if not all(thing.clear for thing in things_in(scene, (), context.evidence.world)):
        context.declined["an object may be too hidden to count"] += 1
        return []
    world, rng, found = world_of(scene), context.rng, dict[str, dict[str, Any]]()
    for _ in range(budget):
        own = dict(rng.choice((_counted, _moved))(world, rng))
        if len(found) + len(own) <= budget and found.keys().isdisjoint(own):
            found |= own
    return list(found.items())


def _answer(text: str, world: World) -> str:
    from semlens.reasoning.whatif.answering import answered
    from semlens.reasoning.whatif.english import programs

    return str(answered(programs(text, world), world).answer)


def _plural(kind: str, value: str) -> str:
    return f"{value}s" if kind == "shape" else f"{value} things"


def _counted(world: World, rng: random.Random) -> Iterator[Asked]:
    """Three questions of one form, with three counts."""
    form, (counted, acted) = rng.choice(("removed", "changed", "added")), rng.sample(list(BLOCK_VALUES), 2)
    by_count = defaultdict[str, list[str]](list)
    for _ in range(_TRIES):
        value, target = rng.choice(BLOCK_VALUES[counted]), _plural(acted, rng.choice(BLOCK_VALUES[acted]))
        result = value if rng.random() < 0.5 else rng.choice(BLOCK_VALUES[counted])
        action = {
            "removed": f"all the {target} were removed",
            "changed": f"all the {target} became {result}{'s' * (counted == 'shape')}",
            "added": f"a {_plural(counted, result)[:-1]} were added",
        }[form]
        text = f"If {action}, how many {_plural(counted, value)} would there be?"
        by_count[_answer(text, world)].append(text)
    labels = [str(count + (form != "removed")) for count in _COUNTS]
    for label in rng.sample(labels, len(labels)) if all(map(by_count.get, labels)) else ():
        yield by_count[label][0], {"choices": (), "label": label, "family": "counted", "form": form}


def _moved(world: World, rng: random.Random) -> Iterator[Asked]:
    def name(thing: Thing) -> str:
        return " ".join(thing.said("color") + thing.said("shape"))

    names = list(map(name, world.things))
    if len(unique := [thing for thing in world.things if names.count(name(thing)) == 1]) < 3:
        return
    top, base, other = rng.sample(unique, 3)
    across = [own for thing in (base, other) if isinstance(own := thing.position[0], float)]
    for side in rng.sample(("left", "right"), 2) if max(across) - min(across) > _CLEAR_GAP else ():
        text = f"If the {name(top)} were put on the {name(base)}, would it be to the {side} of the {name(other)}?"
        yield text, {"label": _answer(text, world), "family": "moved", "form": side}
