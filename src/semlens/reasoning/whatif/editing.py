"""The actions. Each gives a new world, and leaves the old one as it was."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from semlens.core import InputError
from semlens.reasoning.whatif import words
from semlens.reasoning.whatif.program import NoMatch
from semlens.reasoning.whatif.world import DIRECTIONS, Coordinate, Edge, Open, Thing, World, entailed

MOST_ADDED = 1000


def add(world: World, count: int, traits: Iterable[tuple[str, str]]) -> World:
    if (total := count + sum(thing.new for thing in world.things)) > MOST_ADDED:
        raise InputError(f"{total:,} new things are over the limit of {MOST_ADDED:,}. Add fewer.")
    given = list(traits)
    new = (_blank(world, world.added + index, given) for index in range(count))
    return replace(world, things=(*world.things, *new), added=world.added + count)


def renew(world: World, things: Iterable[Thing], traits: Iterable[tuple[str, str]]) -> World:
    """Other things take their places."""
    given = list(traits)
    return world.updated(replace(own, traits=_blank(world, own.id, given).traits, new=True) for own in things)


def remove(world: World, things: Iterable[Thing]) -> World:
    """In a stack of blocks, what was on a removed one comes down on the next."""
    gone = {thing.id for thing in things}
    placed = {edge for edge in world.placed if gone.isdisjoint(edge[::2])}
    for top, base in [edge[::2] for edge in placed if edge[1] == "above" and world.blocks]:
        between = ((top, "above", own.id) in placed and (own.id, "above", base) in placed for own in world.things)
        placed |= set() if any(between) else entailed(top, "on", base)
    kept = tuple(thing for thing in world.things if thing.id not in gone)
    return replace(world, things=kept, placed=frozenset(placed))


def change(world: World, things: Iterable[Thing], kind: str, values: tuple[str, ...]) -> World:
    """A thing has one colour afterwards, but any number of traits such as "wet"."""

    def changed(thing: Thing) -> Thing:
        kept = thing.said(kind) if kind == "trait" else ()
        return replace(thing, traits={**thing.traits, kind: (*kept, *values)})

    return world.updated(map(changed, things))


def place(world: World, things: Sequence[Thing], where: Sequence[tuple[str, Sequence[Thing]]]) -> World:
    """Each goes into every one of these relations. What is on it or in it goes along."""
    for relation, anchors in where:
        if not anchors or (relation not in DIRECTIONS and len(anchors) > 1):
            raise InputError(f"There are {len(anchors)} things to put it {relation}. Name one.")
        if world.blocks and relation not in (*DIRECTIONS, "on", "above"):
            raise NoMatch("A CLEVR object goes on, left of, right of, in front of or behind another.")
    anchored = {anchor.id for _, anchors in where for anchor in anchors}
    for thing in things:
        riders = {edge[0] for edge in world.placed if edge[1:] == ("above", thing.id)}
        riders |= {
            edge[0] for edge in world.placed | (world.edges or set()) if edge[1:] == ("from", thing.id)
        } - anchored
        if anchored & (load := {thing.id, *riders}):
            raise NoMatch(f"The {thing} cannot be placed by itself, or by what it carries.")
        position, edges = _destination(world, thing, where, load)
        kept = {edge for edge in world.placed if (edge[0] in load) == (edge[2] in load)}
        stated = world.edges and frozenset(edge for edge in world.edges if _lasts(edge, load))
        moved = (replace(own, position=position, moved=True) for own in world.things if own.id in load)
        world = world.updated(moved, placed=frozenset(kept | edges), edges=stated)
    return world


def swap(world: World, one: Thing, other: Thing) -> World:
    """Each takes the other's place, and its relations of place."""
    turned = {one.id: other.id, other.id: one.id}

    def exchanged(edges: frozenset[Edge]) -> frozenset[Edge]:
        spatial = {edge for edge in edges if words.is_of_place(edge[1])}
        return edges - spatial | {(turned.get(a, a), relation, turned.get(b, b)) for a, relation, b in spatial}

    things = replace(one, position=other.position, box=other.box), replace(other, position=one.position, box=one.box)
    return world.updated(things, placed=exchanged(world.placed), edges=world.edges and exchanged(world.edges))


def _destination(
    world: World, thing: Thing, where: Sequence[tuple[str, Sequence[Thing]]], load: set[int]
) -> tuple[tuple[Coordinate, Coordinate | None], set[Edge]]:
    bounds: tuple[list[tuple[Coordinate, int]], ...] = ([], [])
    edges: set[Edge] = set()
    base = None
    for relation, anchor in ((relation, anchor) for relation, anchors in where for anchor in anchors):
        axis, way = DIRECTIONS.get(relation, (0, 0))
        if way and (edge := anchor.position[axis]) is not None:
            bounds[axis].append((edge, way))
        elif world.blocks:
            base = anchor
            below = [anchor.id, *(edge[2] for edge in world.placed if edge[:2] == (anchor.id, "above"))]
            edges |= entailed(thing.id, "on", anchor.id).union(*(entailed(a, "above", b) for a in load for b in below))
        else:
            edges |= entailed(thing.id, relation, anchor.id)
    across, away = (Open(f"where exactly the {thing} is put", tuple(own)) for own in bounds)
    return base.position if base else (across, away if world.blocks or bounds[1] else None), edges


def _lasts(edge: Edge, load: set[int]) -> bool:
    """Whether a stated relation still holds when these things move together. One that is not of place does."""
    subject, relation, other = edge
    return (subject in load) == (other in load) or not words.is_of_place(relation)


def _blank(world: World, index: int, traits: list[tuple[str, str]]) -> Thing:
    name = " ".join(value for _, value in traits) or "thing"
    name += " thing" * (bool(traits) and traits[-1][0] != ("shape" if world.blocks else "name"))
    values = {
        kind: tuple(value for own, value in traits if own == kind) or Open(f"the {kind} of the new {name}")
        for kind in world.kinds
    }
    across, away = Open(f"where the new {name} is put"), Open(f"where the new {name} is put")
    return Thing(index, values, (across, away if world.blocks else None), new=True, moved=True)
