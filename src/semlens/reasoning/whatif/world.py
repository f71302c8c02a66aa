"""A scene as actions edit it. What a text or a source leaves unsaid is `Open`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from semlens.core import Scene
from semlens.core.scene import Corners
from semlens.formats.clevr import BLOCK_VALUES, Block, floor_position, is_clevr
from semlens.language import noun
from semlens.reasoning.whatif import words

# The axis of each direction, and the way along it.
DIRECTIONS = {"left": (0, -1), "right": (0, 1), "front": (1, -1), "behind": (1, 1)}
_OFF_THE_FLOOR = 0.85
PHOTO_KINDS = ("name", "color", "size", "material", "shape", "trait")


@dataclass(frozen=True, eq=False)
class Open:
    """A value that nobody gave. A coordinate lies beyond each of its `bounds`, in the way given with it."""

    what: str
    bounds: tuple[tuple[Coordinate, int], ...] = ()


type Coordinate = float | Open
type Edge = tuple[int, str, int]


@dataclass(frozen=True, slots=True)
class Thing:
    """`position` is to the right and away from the viewer. A `group` is several under one name, such as "plates"."""

    id: int
    traits: Mapping[str, tuple[str, ...] | Open]
    position: tuple[Coordinate, Coordinate | None]
    box: Corners | None = None
    group: bool = False
    new: bool = False
    moved: bool = False

    def said(self, kind: str) -> tuple[str, ...]:
        return () if isinstance(values := self.traits.get(kind, ()), Open) else values

    def __str__(self) -> str:
        adjectives = (value for kind in ("size", "trait", "color", "material", "shape") for value in self.said(kind))
        unnamed = isinstance(self.traits.get("name", self.traits["shape"]), Open)
        return " ".join([*adjectives, *self.said("name"), *["thing"] * unnamed])


@dataclass(frozen=True)
class World:
    """In a world of `blocks`, CLEVR's, a thing has one value of each kind. `edges` are None if the source has none.

    `searched` are the only names that the source could have given, if it has such a list.
    """

    things: tuple[Thing, ...]
    edges: frozenset[Edge] | None = frozenset()
    blocks: bool = True
    searched: frozenset[str] | None = None
    size: tuple[float, float] | None = None
    # What actions have said about relations, and how many things there have been.
    placed: frozenset[Edge] = frozenset()
    added: int = field(default=0, compare=False)

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(BLOCK_VALUES) if self.blocks else PHOTO_KINDS

    def updated(self, things: Iterable[Thing], **changes: Any) -> Self:
        changed = {thing.id: thing for thing in things}
        return replace(self, things=tuple(changed.get(thing.id, thing) for thing in self.things), **changes)

    def record(self, thing: Thing) -> dict[str, Any]:
        if self.blocks:
            return {"id": thing.id, **{kind: next(iter(thing.said(kind)), None) for kind in self.kinds}}
        attributes = [value for kind in PHOTO_KINDS[1:] for value in thing.said(kind)]
        return {"id": thing.id, "name": next(iter(thing.said("name")), None), "attributes": attributes}


def block_world(blocks: Sequence[Block]) -> World:
    """An object that is off the floor rests on those that stand under it."""
    things = [
        Thing(
            at, {kind: (words.block_value(own.attributes[kind]),) for kind in BLOCK_VALUES}, own.position or _anywhere()
        )
        for at, own in enumerate(blocks)
    ]
    placed: set[Edge] = set()
    for top, own in ((at, own) for at, own in enumerate(blocks) if own.height > _OFF_THE_FLOOR):
        near = (at for at, other in enumerate(blocks) if math.dist(own.position or (), other.position or ()) < 0.5)
        if below := sorted((at for at in near if blocks[at].height < own.height), key=lambda at: blocks[at].height):
            placed |= entailed(top, "on", below[-1]).union(*(entailed(top, "above", at) for at in below))
            things[top] = replace(things[top], position=things[below[0]].position)
    return World(tuple(things), placed=frozenset(placed), added=len(things))


def world_of(scene: Scene) -> World:
    """A source with no attributes at all, or no relations, says nothing of them. Any other lists all that hold."""
    if is_clevr(scene) and all(own.xyxy for own in scene.entities):
        return block_world([_block(own.name, own.attributes, own.xyxy) for own in scene.entities if own.xyxy])
    described = any(entity.attributes for entity in scene.entities)
    things = []
    for index, entity in enumerate(scene.entities):
        name, box = noun(entity.name), entity.xyxy
        values = list(dict.fromkeys(map(words.adjective, entity.attributes)))
        traits: dict[str, tuple[str, ...] | Open] = {
            kind: tuple(value for value in values if words.kind_of(value) == kind)
            if described
            else Open(f"the attributes of the {name.text}")
            for kind in PHOTO_KINDS[1:]
        }
        across = (box[0] + box[2]) / 2 if box else Open(f"where the {name.text} is")
        group = entity.crowd or (name.number == "plural" and name.lemma != name.text.lower())
        things.append(Thing(index, {"name": (name.text.lower(),), **traits}, (across, entity.depth), box, group))
    edges = frozenset(edge for own in scene.relations for edge in entailed(own.subject, own.predicate, own.object))
    size = (scene.width, scene.height) if scene.width and scene.height else None
    return World(tuple(things), edges or None, False, scene.searched, size, added=len(things))


def entailed(subject: int, predicate: str, other: int) -> set[Edge]:
    """
    >>> sorted(entailed(0, "sitting on top of", 1))
    [(0, 'above', 1), (0, 'from', 1), (0, 'on', 1), (0, 'sitting on top of', 1), (1, 'under', 0)]
    """
    own, plain = words.relation(predicate), words.relation(predicate, without_verb=True)
    forward = {own, plain, *words.table("implies").get(plain, ())}
    backward = words.table("converse").get(plain, ())
    return {(subject, name, other) for name in forward} | {(other, name, subject) for name in backward}


def _anywhere() -> tuple[Open, Open]:
    what = "where the objects are (3d_coords with directions, or pixel_coords)"
    return Open(what), Open(what)


def _block(shape: str, attributes: Iterable[str], box: Corners) -> Block:
    named = {words.kind_of(value): value for value in attributes} | {"shape": shape}
    return Block(named, floor_position((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, named["size"]))
