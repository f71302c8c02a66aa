"""From parses to a program. Each rule of the grammar has a method, which gives the node of its result."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from semlens.reasoning.whatif.parsing import Rule
from semlens.reasoning.whatif.program import Node, NoMatch, Program
from semlens.reasoning.whatif.vocabulary import Head, Symbol
from semlens.reasoning.whatif.world import DIRECTIONS

_ANCHORS = ("the", "every", "numbered", "some", "pronoun", "extreme", "its", "bare")
_VERBS = ("add", "change", "move", "put", "remove", "replace", "swap", "take", "RESIZE")
_STATEMENTS = ("actions", "introducing")


class Sentence(NamedTuple):
    rule: Rule
    symbols: tuple[Symbol, ...]


class _Part(NamedTuple):
    """A rule with its own symbols, and the rules inside it."""

    name: str
    symbols: list[Symbol]
    parts: list[_Part]
    said: str

    def values(self, name: str) -> list[Any]:
        return [symbol.value for symbol in self.symbols if symbol.name == name]

    def has(self, name: str) -> bool:
        return bool(self.values(name))

    def named(self, *names: str) -> list[_Part]:
        return [part for part in self.parts if part.name in names]

    @property
    def head(self) -> Head:
        head: Head = (self.values("NOUN") or [self.parts[0].head])[0]
        return head


def _places(rule: Rule | int) -> Iterator[int]:
    yield from [rule] if isinstance(rule, int) else (place for part in rule[1] for place in _places(part))


def _part(rule: Rule, symbols: Sequence[Symbol]) -> _Part:
    own = [symbols[part] for part in rule[1] if isinstance(part, int)]
    inner = [_part(part, symbols) for part in rule[1] if not isinstance(part, int)]
    places = list(_places(rule))
    return _Part(rule[0], own, inner, " ".join(s.said for s in symbols[places[0] : places[-1] + 1]) if places else "")


class Compiler:
    """`scene` is the node of the scene as the actions so far have left it, and `focus` that of "it".

    Changes that are supposed `at_once` all find their things in the scene as it was before them.
    """

    def __init__(self, blocks: bool, at_once: bool) -> None:
        self.blocks, self.at_once, self.nodes, self.scene = blocks, at_once, [Node("scene")], 0
        self.focus: int | None = None
        self.names: list[str] = []
        self.words: list[str] = []

    def program(self, sentences: Sequence[Sentence]) -> Program:
        for index, (rule, symbols) in enumerate(sentences, 1):
            if index < len(sentences) and rule[0] not in _STATEMENTS:
                raise NoMatch("Ask one question, and put it last.")
            self.names, self.words = [own.name for own in symbols], [own.said for own in symbols]
            self.check_mood(rule[0] in _STATEMENTS)
            result = self.of(_part(rule, symbols))
        if sentences[-1].rule[0] == "introducing":
            raise NoMatch('The text has no action and no question. Say "Add a ...", or ask something.')
        return (*self.nodes, *[self.nodes[result]] * (result != len(self.nodes) - 1))

    def check_mood(self, statement: bool) -> None:
        orders = any(pair[0] == "," and pair[1] in _VERBS for pair in pairwise(self.names))
        if self.words[0] == "if" and orders and "someone" not in self.names:
            raise NoMatch("An action cannot depend on a condition. Ask that first, or name the things to act on.")
        verb = next((word for name, word in zip(self.names, self.words, strict=True) if name in ("be", "aux")), "")
        if self.scene and not statement and "if" not in self.names and verb in ("was", "were", "did"):
            raise NoMatch("A question is about the scene after the actions. Ask it in the present, or without them.")

    def of(self, part: _Part, *inputs: int) -> int:
        return int(getattr(self, f"_{part.name}")(part, *inputs))

    def node(self, function: str, *inputs: int, values: Sequence[object] = (), said: str = "") -> int:
        node = Node(function, inputs, tuple(map(str, values)), said)
        # A choice among things is made anew each time that it is spoken of.
        if function == "some" or node not in self.nodes:
            self.nodes.append(node)
            return len(self.nodes) - 1
        return self.nodes.index(node)

    def act(self, function: str, *inputs: int, values: Sequence[object] = ()) -> int:
        self.scene = self.node(function, self.scene, *inputs, values=values)
        return self.scene

    # Sentences and actions

    def _supposing(self, part: _Part) -> int:
        actions, question = sorted(part.parts, key=lambda own: own.name != "actions")
        self.of(actions)
        return self.of(question)

    def _introducing(self, part: _Part) -> int:
        self.focus = self.node("unique", self.of(part.parts[0]), said=part.said)
        return self.focus

    def _actions(self, part: _Part) -> int:
        start, changes = self.scene, all(own.name == "change" for own in part.parts)
        for action in part.parts:
            self.of(action, *[start] * (self.at_once and changes and "if" in self.names))
        return self.scene

    def _add(self, part: _Part) -> int:
        if part.named("extra") and "if" not in self.names:
            raise NoMatch('Say "Add another ...", or "If there were another ...".')
        if {"each", "every"} & {*self.words} and any(own.name == "every" for own in _within(part)):
            raise NoMatch("Add one for each thing in a sentence of its own.")
        # What is referred to is looked for before anything new could be taken for it.
        edits = [edit for detail in part.parts[1:] for edit in self.edits(detail)]
        added = []
        for new in part.named("extra") or part.parts[0].parts:
            before, count = self.scene, (new.values("NUMBER") or [1])[0]
            self.act("add", values=[count, *(f"{kind}={value}" for kind, value in self.traits(new))])
            added.append(self.node("exclude", self.scene, before))
        return self.apply(self.either(added), edits)

    def _remove(self, part: _Part) -> int:
        return self.apply(self.of(part.parts[0]), [("remove", (), ())])

    def _keep(self, part: _Part) -> int:
        kept = self.of(part.parts[0])
        self.act("remove", self.node("exclude", self.scene, kept))
        self.focus = kept
        return self.scene

    def _swap(self, part: _Part) -> int:
        first, second = (self.node("unique", self.of(own), said=own.said) for own in part.parts)
        self.focus = self.node("union", first, second)
        return self.act("swap", first, second)

    def _change(self, part: _Part, start: int | None = None) -> int:
        targets, result, *more = part.parts
        now, self.scene = self.scene, self.scene if start is None else start
        things, self.scene = self.of(targets), now
        kinds = part.values("KIND") + targets.values("KIND")
        if result.name == "likeness":
            source = self.of(result.parts[0])
            edits = [(f"copy_{kind}", (source,), ()) for kind in result.values("KIND") or kinds]
        else:
            edits = [(f"transform_{kind}", (), (value,)) for kind, value in self.traits(result)]  # type: ignore[misc]
            kinds += result.values("KIND")
        if not edits or not all(any(edit[0].endswith(kind) for edit in edits) for kind in kinds):
            raise NoMatch(f"{result.said!r} gives no {(kinds or ['attribute'])[0]} to change to.")
        self.apply(things, edits)
        return [self.scene, *(self.of(own, now) for own in more)][-1]

    def _resize(self, part: _Part) -> int:
        return self.apply(
            self.of(part.parts[0]), [("transform_size", (), part.values("RESIZE") + part.values("LARGER"))]
        )

    def _replace(self, part: _Part) -> int:
        traits = [f"{kind}={value}" for kind, value in self.traits(part.parts[1])]
        return self.apply(self.of(part.parts[0]), [("replace", (), traits)])

    def _move(self, part: _Part) -> int:
        return self.apply(self.of(part.parts[0]), self.edits(part.parts[1]))

    def edits(self, part: _Part) -> list[tuple[str, Sequence[int], Sequence[str]]]:
        if part.name == "inheriting":
            return [(f"copy_{kind}", [self.of(part.parts[0])], ()) for kind in part.values("KIND")]
        if part.named("onto") and self.blocks:
            raise NoMatch(f"Say where it goes: on, left of, right of, in front of or behind the {part.said}.")
        relations = [(own.values("RELATION") or ["on"])[0] for own in part.parts]
        if "from" in relations:
            raise NoMatch("Say where it goes, or say that it is removed.")
        return [("place", [self.of(own.parts[0]) for own in part.parts], relations)]

    def apply(self, targets: int, edits: Sequence[tuple[str, Sequence[int], Sequence[str]]]) -> int:
        for function, inputs, values in edits:
            self.act(function, targets, *inputs, values=values)
        self.focus = targets
        return self.scene

    def traits(self, part: _Part) -> list[tuple[str, str]]:
        """Those of something that is made, which cannot be "red or blue"."""
        if len(plain := part.named("quality")) < len(part.parts):
            raise NoMatch(f"{part.said!r} does not say what the thing is to be. Give it one value.")
        heads: list[Head] = part.values("NOUN")
        if part.name == "outcome" and heads and heads[0].adjective and not part.has("a"):
            raise NoMatch(f"Put an article before {part.said!r}.")
        traits = [value for own in plain for value in own.values("ADJECTIVE")]
        traits += [(head.kind, head.value) for head in heads if head.kind]
        if self.blocks and len(dict(traits)) < len(set(traits)):
            raise NoMatch(f"{part.said!r} has two values of one attribute. Give it one.")
        return traits

    # Things

    def either(self, nodes: Sequence[int]) -> int:
        return reduce(lambda first, second: self.node("union", first, second), nodes)

    def _targets(self, part: _Part) -> int:
        listed = part.named("the", "every")
        _check_shared([own.parts[0] for own in listed if own is listed[0] or not own.has("the")])
        chosen = self.either([self.of(own) for own in part.named(*_ANCHORS)])
        return reduce(lambda kept, own: self.node("exclude", kept, self.of(own)), part.named("spared"), chosen)

    _spared = _targets

    def _the(self, part: _Part) -> int:
        things = self.of(part.parts[0])
        return things if part.head.plural else self.node("unique", things, said=f"the {part.parts[0].said}")

    def _every(self, part: _Part) -> int:
        return self.of(part.parts[0])

    _bare = _every

    def _numbered(self, part: _Part) -> int:
        return self.node("unique", self.of(part.parts[0]), values=part.values("NUMBER") or [2], said=f"the {part.said}")

    def _phrases(self, part: _Part, among: int) -> int:
        _check_shared(part.parts)
        return self._any_of(part, among)

    def _some(self, part: _Part) -> int:
        if part.head.plural and not part.has("NUMBER"):
            raise NoMatch(f'Say how many {part.said} are meant, or say "all".')
        return self.node("some", self.of(part.parts[0]), values=part.values("NUMBER") or [1], said=part.said)

    def _pronoun(self, part: _Part) -> int:
        if self.focus is None:
            raise NoMatch('"It" or "them" has nothing before it to refer to. Name the thing.')
        return self.node("again", self.scene, self.focus)

    _its = _pronoun

    def _extreme(self, part: _Part) -> int:
        things, (way,) = self.of(part.parts[0]), part.values("EXTREME")
        furthest = self.node("furthest" if way in DIRECTIONS else "filter_size", things, values=[way])
        return self.node("unique", furthest, said=part.said)

    def _phrase(self, part: _Part, among: int | None = None) -> int:
        things = self.scene if among is None else among
        if part.head.kind:
            things = self.node(f"filter_{part.head.kind}", things, values=[part.head.value])
        # "Yellow and purple things" are of either colour, and "a black and white dog" is of both.
        values = [(own, value) for own in part.named("quality") for value in own.values("ADJECTIVE")]
        rivals = [own for own, (kind, _) in values if kind != "trait" and [v[0] for _, v in values].count(kind) > 1]
        if rivals and part.head.plural:
            if not self.blocks or len({own.values("ADJECTIVE")[0][0] for own in rivals}) > 1:
                raise NoMatch(f'{part.said!r} may mean either or both. Say "or", or "that are both".')
            things = self._any_of(part._replace(parts=rivals), things)
            part = part._replace(parts=[own for own in part.parts if own not in rivals])
        return self._all_of(part, things)

    def _another(self, part: _Part) -> int:
        return self._other(part, self.of(part.parts[0]))

    def _other(self, part: _Part, among: int) -> int:
        """In "other things of the same size as", the comparison already leaves its own thing out."""
        if "same" in self.names:
            return among
        if self.focus is None:
            raise NoMatch('"Other" has nothing before it to differ from. Leave it out, or say "except".')
        return self.node("exclude", among, self.focus)

    # Predicates, which keep some of the things that they are given

    def _quality(self, part: _Part, among: int) -> int:
        if part.has("new"):
            return self.node("filter_new", among)
        kind, value = part.values("ADJECTIVE")[0]
        return self.node(f"filter_{kind}", among, values=[value])

    def _all_of(self, part: _Part, among: int) -> int:
        return reduce(lambda kept, own: self.of(own, kept), part.parts, among)

    _qualities = _all_of

    def _any_of(self, part: _Part, among: int) -> int:
        return self.either([self.of(own, among) for own in part.parts])

    _either_quality = _any_of

    def _none_of(self, part: _Part, among: int) -> int:
        return self.node("exclude", among, self._any_of(part, among))

    _negated = _none_of

    def _kind(self, part: _Part, among: int) -> int:
        if part.head.adjective and not part.has("a"):
            raise NoMatch(f"Put an article before {part.said!r}.")
        return self.of(part.parts[0], among)

    def _related(self, part: _Part, among: int) -> int:
        (relation,), (anchor,) = part.values("RELATION"), part.parts
        if anchor.name == "some" and anchor.values("NUMBER") not in ([], [1]):
            raise NoMatch(f'{part.said!r} is more than the grammar covers. Say "the" or "a".')
        each = anchor.name == "every" or (anchor.name == "the" and anchor.head.plural and relation in DIRECTIONS)
        others = self.of(anchor.parts[0] if anchor.name == "some" else anchor)
        return self.within(among, self.node("relate_all" if each else "relate", others, values=[relation]))

    def _alike(self, part: _Part, among: int) -> int:
        return self.within(among, self.node(f"same_{part.values('KIND')[0]}", self.of(part.parts[0])))

    def _unlike(self, part: _Part, among: int) -> int:
        if part.values("RELATION") not in ([], ["from"]):
            raise NoMatch('Say "different ... from".')
        return self.node("exclude", self.node("exclude", among, self._alike(part, among)), self.of(part.parts[0]))

    def _between(self, part: _Part, among: int) -> int:
        """From side to side."""
        ends = self.either(list(map(self.of, part.parts)))
        sides = (self.node("relate", ends, values=[side]) for side in ("left", "right"))
        return self.within(among, self.node("intersect", *sides))

    def within(self, among: int, things: int) -> int:
        return things if among == self.scene else self.node("intersect", among, things)

    # Questions

    def _joined(self, part: _Part) -> int:
        return self.node(part.symbols[0].name, *map(self.of, part.parts))

    def _listing(self, part: _Part) -> int:
        asked = self.words[self.names.index("what")] if "what" in self.names else ""
        return self._all_of(
            part, self.node("filter_name", self.scene, values=["person"]) if asked == "who" else self.scene
        )

    def _converse(self, part: _Part) -> int:
        *kinds, subject = part.parts
        things = self.node("related_by", self.of(subject), values=part.values("RELATION"))
        return self._all_of(part._replace(parts=kinds), things)

    def _count(self, part: _Part) -> int:
        return self.node("count", self._listing(part))

    def _exists(self, part: _Part) -> int:
        return self.node("exist", self.of(part.parts[0]))

    def _absent(self, part: _Part) -> int:
        return self.node("not", self._exists(part))

    def _numbers(self, part: _Part, way: str = "exactly") -> int:
        counts = [self.node("count", self.of(own)) for own in part.parts]
        if len(counts) == 1:
            counts.append(self.node("number", values=part.values("NUMBER") or [1]))
        way = next((own.value or own.name for own in part.symbols if own.name in ("BOUND", "more", "fewer")), way)
        if way in ("least", "most"):
            return self.node("not", self.node("less_than" if way == "least" else "greater_than", *counts))
        return self.node({"more": "greater_than", "fewer": "less_than", "exactly": "equal_integer"}[way], *counts)

    _bounded = _exactly = _compared = _as_many = _numbers

    def _at_least(self, part: _Part) -> int:
        return self._numbers(part, "least")

    def _holds(self, part: _Part) -> int:
        subject, predicate = part.parts
        if (
            any(own.name == "alike" for own in _within(subject))
            and "that" not in self.names[: self.names.index("same")]
        ):
            raise NoMatch('Put "that is" before "the same".')
        if subject.name == "some":
            counted = self.node("count", self.of(predicate, self.of(subject.parts[0])))
            least = self.node("number", values=subject.values("NUMBER") or [1])
            return self.node("not", self.node("less_than", counted, least))
        things = self.of(subject)
        offered = _offered(predicate)
        if len(offered) > 1 and len({kind for kind, _ in offered}) == 1 and not predicate.has("either"):
            return self.node("choose", self.node(f"query_{offered[0][0]}", things), values=[v for _, v in offered])
        return self.node("all", things, self.of(predicate, things), said=subject.said)

    def _match(self, part: _Part) -> int:
        kinds = {*part.values("KIND"), *part.parts[0].values("KIND")}
        if len(kinds) > 1:
            raise NoMatch(f"A {' cannot be compared with a '.join(sorted(kinds))}.")
        (kind,) = kinds
        return self.node(f"equal_{kind}", *(self.node(f"query_{kind}", self.of(own)) for own in part.parts))

    def _larger(self, part: _Part) -> int:
        sizes = [self.node("query_size", self.of(own)) for own in part.parts]
        return self.node("larger", *sizes[:: 1 if part.values("LARGER") == ["large"] else -1])

    def _query(self, part: _Part) -> int:
        kinds = part.values("KIND") + part.values("HOW") + part.parts[0].values("KIND") or ["material"]
        return self.node(f"query_{kinds[0]}", self.of(part.parts[0]))


def _within(part: _Part) -> Iterator[_Part]:
    for own in part.parts:
        yield from (own, *_within(own))


def _check_shared(phrases: Sequence[_Part]) -> None:
    """In "yellow cubes and balls" the balls may be yellow or not."""
    if phrases and phrases[0].named("quality") and (bare := [own for own in phrases if not own.named("quality")]):
        raise NoMatch(f'Do the words of {phrases[0].said!r} hold of {bare[0].said!r} too? Repeat them, or put "the".')


def _offered(part: _Part) -> list[tuple[str, str]]:
    """The values in "red or blue" or "a cube or a sphere", and nothing if there is more to it."""
    if part.name == "quality":
        return part.values("ADJECTIVE")
    if part.name == "phrase":
        return [(part.head.kind, part.head.value)] if part.head.kind == "shape" and not part.parts else []
    if part.name in ("any_of", "either_quality") or (part.name in ("qualities", "kind") and len(part.parts) == 1):
        inner = list(map(_offered, part.parts))
        return [value for own in inner for value in own] if all(inner) else []
    return []
