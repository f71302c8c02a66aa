"""Running a program once, with what is open settled by a `Case`."""

import inspect
import operator
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from semlens.core import InputError
from semlens.formats.clevr import BLOCK_VALUES
from semlens.knowledge.kinds import is_in_doubt, is_kind
from semlens.language import noun
from semlens.reasoning.whatif import editing, words
from semlens.reasoning.whatif.possibilities import Case
from semlens.reasoning.whatif.program import Node, NoMatch, Program
from semlens.reasoning.whatif.world import DIRECTIONS, PHOTO_KINDS, Open, Thing, World

_LISTED = 6
_OF_A_KIND = ("filter", "same", "query", "transform", "copy")
# Functions of answers: the type of their inputs, how many they take, and what they do.
_PLAIN: dict[str, tuple[type, int, Callable[..., bool]]] = {
    "equal_integer": (int, 2, operator.eq),
    "less_than": (int, 2, operator.lt),
    "greater_than": (int, 2, operator.gt),
    "and": (bool, 2, operator.and_),
    "or": (bool, 2, operator.or_),
    "not": (bool, 1, operator.not_),
    "larger": (str, 2, lambda first, second: (first, second) == ("large", "small")),
    **{f"equal_{kind}": (str, 2, operator.eq) for kind in PHOTO_KINDS},
}


class Things(NamedTuple):
    world: World
    things: tuple[Thing, ...]

    @property
    def ids(self) -> set[int]:
        return {thing.id for thing in self.things}

    def where(self, test: Callable[[Thing], bool]) -> Things:
        return Things(self.world, tuple(filter(test, self.things)))

    def now(self, earlier: Things) -> tuple[Thing, ...]:
        """The same things as they are in this world."""
        ids = earlier.ids
        return tuple(thing for thing in self.world.things if thing.id in ids)


type Value = Things | int | bool | str


def whole(world: World) -> Things:
    return Things(world, world.things)


class Run:
    """A method `_f` is the function `f`, or `f_color` and the like. It takes the node's inputs.

    After the `deadline`, by `time.monotonic`, it raises `TimeoutError`.
    """

    def __init__(self, world: World, case: Case, deadline: float) -> None:
        self.deadline = deadline
        self.start, self.case, self.node, self.kind = world, case, Node("scene"), ""
        self.named: set[int] = set()

    def __call__(self, program: Program) -> list[Value]:
        values: list[Value] = []
        for index, self.node in enumerate(program):
            self.check_time()
            inputs = [values[earlier] for earlier in self.node.inputs]
            name, _, self.kind = self.node.type.rpartition("_")
            if self.kind not in self.start.kinds or name not in _OF_A_KIND:
                name, self.kind = self.node.type, ""
            taken, count, function = _PLAIN.get(name) or (*_signature(name, self.kind), getattr(self, f"_{name}", None))
            if not function or taken is None:
                raise InputError(f"Step {index} of the program is {self.node.type!r:.40}, which is no known function.")
            if any(type(own) is not taken for own in inputs) or (len(inputs) != count and name != "place"):
                raise InputError(f"Step {index} of the program, {self.node.type}, has the wrong inputs.")
            values.append(function(*inputs))
        return values

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError

    @property
    def word(self) -> str:
        if not self.node.value_inputs:
            raise InputError(f"A {self.node.type} step of the program has no value_inputs. Give it one.")
        return self.node.value_inputs[0]

    def values(self, thing: Thing) -> tuple[str, ...]:
        if not isinstance(own := thing.traits[self.kind], Open):
            return own
        if not self.start.blocks:
            raise InputError(f"The answer depends on {own.what}, which neither the text nor the scene gives.")
        return (self.case.choose(own, BLOCK_VALUES[self.kind], own.what),)

    def has(self, thing: Thing, value: str) -> bool:
        if self.start.blocks:
            return value in self.values(thing)
        if isinstance(own := thing.traits[self.kind], Open):
            return self.case.choose((own, value), (True, False), own.what)
        if self.kind == "name":
            sure = [is_kind(name, value) for name in own if not is_in_doubt(name, value)]
            if any(sure) or len(sure) == len(own):
                return any(sure)
            return self.case.choose(
                (thing.id, value), (True, False), f"whether the {thing} is {noun(value).indefinite}"
            )
        return any(value == said or value in said.split() for said in own)

    def holds(self, world: World, thing: Thing, relation: str, anchor: Thing) -> bool:
        self.check_time()
        if thing.id == anchor.id:
            return False
        axis, way = DIRECTIONS.get(relation, (0, 0))
        own, other = thing.position[axis], anchor.position[axis]
        if way and own is not None and other is not None:
            here, there = self.case.coordinate(own, axis), self.case.coordinate(other, axis)
            if here is None or there is None:
                raise NoMatch("No place is on all of those sides at once.")
            return (here - there) * way > 0
        if (edge := (thing.id, relation, anchor.id)) in world.placed or edge in (world.edges or ()):
            return True
        if world.blocks:
            if relation not in ("on", "above", "under", "from"):
                raise NoMatch(
                    f"CLEVR's objects are not {relation!r:.30} each other. Use left, right, front, behind, on."
                )
            return False
        plain = words.relation(relation, without_verb=True)
        if plain != "near" and (anchor.id, plain, thing.id) in world.placed:
            return False
        for moved in (own for own in (thing, anchor) if own.moved and plain in words.table("RELATION")):
            if (thing.id, plain, anchor.id) in world.placed or not _is_ruled_out(
                world, moved, (thing.id, plain, anchor.id)
            ):
                return self.case.choose(edge, (True, False), f"where exactly the {moved} is put")
        if world.edges is None and not (thing.moved or anchor.moved):
            return self.case.choose(edge, (True, False), f"which things are {relation} the {anchor}")
        return False

    def refuse(self, things: Things) -> InputError:
        said = repr(self.node.said) if self.node.said else f"A {self.node.type} step"
        if not things.things:
            return NoMatch(f"{said} matches nothing in the scene at that point.")
        listed = [f"the {own} (#{own.id})" for own in things.things[:_LISTED]] + ["more"] * (len(things.ids) > _LISTED)
        return NoMatch(f"{said} is ambiguous: it matches {', '.join(listed[:-1])} and {listed[-1]}. Say which.")

    # Things

    def _scene(self) -> Things:
        return whole(self.start)

    def _filter(self, among: Things) -> Things:
        value, searched = words.block_value(self.word) if self.start.blocks else self.word, self.start.searched
        found = among.where(lambda thing: self.has(thing, value))
        if self.kind == "name":
            self.named |= found.ids
            if searched and not any(own.new for own in found.things) and not any(is_kind(o, value) for o in searched):
                raise InputError(f"The scene's source did not look for any {value}, so it cannot tell.")
        return found

    def _filter_new(self, among: Things) -> Things:
        return among.where(lambda thing: thing.new or "new" in thing.said("trait"))

    def _unique(self, among: Things) -> Things:
        count = self._number() if self.node.value_inputs else 1
        if count != 1 and len(among.things) != count:
            raise NoMatch(f"{self.node.said!r} matches {len(among.things)} things in the scene, and not {count}.")
        if len(among.things) != count:
            raise self.refuse(among)
        return among

    def _some(self, among: Things) -> Things:
        """Any will do, so each choice is tried."""
        left, count = list(among.things), self._number()
        if len(left) < count:
            raise NoMatch(f"{self.node.said!r} matches {len(left)} things in the scene, and not {count}.")
        chosen = set()
        for still in range(count, 0, -1):
            index = self.case.choose(object(), range(len(left) - still + 1), f"which {self.node.said} is meant")
            chosen.add(left[index].id)
            left = left[index + 1 :]
        return among.where(lambda thing: thing.id in chosen)

    def _again(self, scene: Things, earlier: Things) -> Things:
        if not (found := scene.now(earlier)) and earlier.things:
            raise NoMatch(f'"It" would be the {earlier.things[0]}, which was removed.')
        return Things(scene.world, found)

    def _relate(self, anchors: Things, test: Callable[[Iterable[bool]], bool] = any) -> Things:
        world, relation = anchors.world, words.relation(self.word)
        return whole(world).where(lambda own: test(self.holds(world, own, relation, a) for a in anchors.things))

    def _relate_all(self, anchors: Things) -> Things:
        if not anchors.things:
            raise self.refuse(anchors)
        return self._relate(anchors, all)

    def _related_by(self, subjects: Things) -> Things:
        world, relation = subjects.world, words.relation(self.word)
        return whole(world).where(lambda own: any(self.holds(world, thing, relation, own) for thing in subjects.things))

    def _furthest(self, among: Things) -> Things:
        way = words.relation(self.word)
        return among.where(lambda own: not any(self.holds(among.world, other, way, own) for other in among.things))

    def _same(self, anchors: Things) -> Things:
        values, ids = self._query(anchors).split(" and "), anchors.ids
        return whole(anchors.world).where(lambda own: own.id not in ids and all(self.has(own, v) for v in values))

    def _union(self, first: Things, second: Things) -> Things:
        ids = first.ids | second.ids
        return whole(second.world).where(lambda thing: thing.id in ids)

    def _intersect(self, first: Things, second: Things) -> Things:
        ids = second.ids
        return first.where(lambda thing: thing.id in ids)

    def _exclude(self, first: Things, second: Things) -> Things:
        ids = second.ids
        return first.where(lambda thing: thing.id not in ids)

    # Answers

    def _count(self, among: Things) -> int:
        if group := next((own for own in among.things if own.group and own.id in self.named), None):
            raise InputError(f"The scene has the {group} (#{group.id}) as one group, and does not say how many.")
        return len(among.things)

    def _exist(self, among: Things) -> bool:
        return bool(among.things)

    def _all(self, things: Things, kept: Things) -> bool:
        if not things.things:
            raise self.refuse(things)
        return things.ids <= kept.ids

    def _number(self) -> int:
        if not self.word.isdecimal() or len(self.word) > 9:
            raise InputError(f"A {self.node.type} step has {self.word!r:.40} where it needs a number.")
        return int(self.word)

    def _query(self, among: Things) -> str:
        if len(found := {self.values(thing) for thing in among.things}) != 1:
            raise self.refuse(among)
        if not (values := found.pop()):
            raise InputError(f"The scene does not give the {self.kind} of the {among.things[0]}.")
        return " and ".join(values)

    def _choose(self, value: str) -> str:
        return " and ".join(own for own in self.node.value_inputs if own in value.split()) or "neither"

    # Actions, whose first input is the scene that they edit

    def traits(self, start: int) -> list[tuple[str, str]]:
        return [own.partition("=")[::2] for own in self.node.value_inputs[start:]]

    def _add(self, scene: Things) -> Things:
        return whole(editing.add(scene.world, self._number(), self.traits(1)))

    def _replace(self, scene: Things, things: Things) -> Things:
        return whole(editing.renew(scene.world, scene.now(things), self.traits(0)))

    def _remove(self, scene: Things, things: Things) -> Things:
        return _after(scene, editing.remove(scene.world, things.things))

    def _transform(self, scene: Things, things: Things) -> Things:
        return _after(scene, editing.change(scene.world, scene.now(things), self.kind, (self.word,)))

    def _copy(self, scene: Things, things: Things, source: Things) -> Things:
        values = tuple(self._query(source).split(" and "))
        return whole(editing.change(scene.world, scene.now(things), self.kind, values))

    def _swap(self, scene: Things, first: Things, second: Things) -> Things:
        one, other = (self._unique(self._again(scene, own)).things[0] for own in (first, second))
        return whole(editing.swap(scene.world, one, other))

    def _place(self, *inputs: Things) -> Things:
        if not 0 < len(self.node.value_inputs) == len(inputs) - 2:
            raise InputError("A place step takes a scene, things, and one more input for each relation.")
        scene, things, *anchors = inputs
        where = list(zip(map(words.relation, self.node.value_inputs), map(scene.now, anchors), strict=True))
        after = editing.place(scene.world, scene.now(things), where)
        if len(where) > 1:
            self._relate_all(Things(after, whole(after).now(things)))
        return whole(after)


def _after(scene: Things, world: World) -> Things:
    return Things(world, whole(world).now(scene))


def _is_ruled_out(world: World, moved: Thing, edge: tuple[int, str, int]) -> bool:
    """A thing rests in one place, and nothing gets on it or in it when it is put somewhere."""
    subject, relation, _ = edge
    if relation not in ("on", "in", "from"):
        return False
    return subject != moved.id or any(own[:2] == (subject, "from") for own in world.placed)


@cache
def _signature(name: str, kind: str) -> tuple[Any, int]:
    """The type of a function's inputs and their number, or None if there is no such function."""
    method = vars(Run).get(f"_{name}") if name[:1].isalpha() else None
    if method is None or (not kind and name in _OF_A_KIND):
        return None, 0
    needed = [own for own in inspect.signature(method).parameters.values() if own.default is own.empty][1:]
    return (needed[0].annotation if needed else Things), len(needed)
