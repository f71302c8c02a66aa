"""The rules that pick out things, on which actions and questions build."""

from collections.abc import Sequence
from functools import reduce

from semlens.reasoning.whatif.compiling.parts import Part
from semlens.reasoning.whatif.program import Node, NoMatch
from semlens.reasoning.whatif.world import DIRECTIONS

_ANCHORS = ("the", "every", "numbered", "some", "pronoun", "extreme", "its", "bare")


class Phrases:
    """`scene` is the node of the scene as the actions so far have left it, and `focus` that of "it".

    `names` and `words` are the symbols of the sentence at hand, and their text.
    """

    def __init__(self, blocks: bool, at_once: bool) -> None:
        self.blocks, self.at_once, self.nodes, self.scene = blocks, at_once, [Node("scene")], 0
        self.focus: int | None = None
        self.names: list[str] = []
        self.words: list[str] = []

    def of(self, part: Part, *inputs: int) -> int:
        return int(getattr(self, f"_{part.name}")(part, *inputs))

    def node(self, function: str, *inputs: int, values: Sequence[object] = (), said: str = "") -> int:
        node = Node(function, inputs, tuple(map(str, values)), said)
        # A choice among things is made anew each time that it is spoken of.
        if function == "some" or node not in self.nodes:
            self.nodes.append(node)
            return len(self.nodes) - 1
        return self.nodes.index(node)

    def either(self, nodes: Sequence[int]) -> int:
        return reduce(lambda first, second: self.node("union", first, second), nodes)

    def _targets(self, part: Part) -> int:
        listed = part.named("the", "every")
        _check_shared([own.parts[0] for own in listed if own is listed[0] or not own.has("the")])
        chosen = self.either([self.of(own) for own in part.named(*_ANCHORS)])
        return reduce(lambda kept, own: self.node("exclude", kept, self.of(own)), part.named("spared"), chosen)

    _spared = _targets

    def _the(self, part: Part) -> int:
        things = self.of(part.parts[0])
        return things if part.head.plural else self.node("unique", things, said=f"the {part.parts[0].said}")

    def _every(self, part: Part) -> int:
        return self.of(part.parts[0])

    _bare = _every

    def _numbered(self, part: Part) -> int:
        return self.node("unique", self.of(part.parts[0]), values=part.values("NUMBER") or [2], said=f"the {part.said}")

    def _phrases(self, part: Part, among: int) -> int:
        _check_shared(part.parts)
        return self._any_of(part, among)

    def _some(self, part: Part) -> int:
        if part.head.plural and not part.has("NUMBER"):
            raise NoMatch(f'Say how many {part.said} are meant, or say "all".')
        return self.node("some", self.of(part.parts[0]), values=part.values("NUMBER") or [1], said=part.said)

    def _pronoun(self, part: Part) -> int:
        if self.focus is None:
            raise NoMatch('"It" or "them" has nothing before it to refer to. Name the thing.')
        return self.node("again", self.scene, self.focus)

    _its = _pronoun

    def _extreme(self, part: Part) -> int:
        things, (way,) = self.of(part.parts[0]), part.values("EXTREME")
        furthest = self.node("furthest" if way in DIRECTIONS else "filter_size", things, values=[way])
        return self.node("unique", furthest, said=part.said)

    def _phrase(self, part: Part, among: int | None = None) -> int:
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

    def _another(self, part: Part) -> int:
        return self._other(part, self.of(part.parts[0]))

    def _other(self, part: Part, among: int) -> int:
        """In "other things of the same size as", the comparison already leaves its own thing out."""
        if "same" in self.names:
            return among
        if self.focus is None:
            raise NoMatch('"Other" has nothing before it to differ from. Leave it out, or say "except".')
        return self.node("exclude", among, self.focus)

    # Predicates, which keep some of the things that they are given

    def _quality(self, part: Part, among: int) -> int:
        if part.has("new"):
            return self.node("filter_new", among)
        kind, value = part.values("ADJECTIVE")[0]
        return self.node(f"filter_{kind}", among, values=[value])

    def _all_of(self, part: Part, among: int) -> int:
        return reduce(lambda kept, own: self.of(own, kept), part.parts, among)

    _qualities = _all_of

    def _any_of(self, part: Part, among: int) -> int:
        return self.either([self.of(own, among) for own in part.parts])

    _either_quality = _any_of

    def _none_of(self, part: Part, among: int) -> int:
        return self.node("exclude", among, self._any_of(part, among))

    _negated = _none_of

    def _kind(self, part: Part, among: int) -> int:
        if part.head.adjective and not part.has("a"):
            raise NoMatch(f"Put an article before {part.said!r}.")
        return self.of(part.parts[0], among)

    def _related(self, part: Part, among: int) -> int:
        (relation,), (anchor,) = part.values("RELATION"), part.parts
        if anchor.name == "some" and anchor.values("NUMBER") not in ([], [1]):
            raise NoMatch(f'{part.said!r} is more than the grammar covers. Say "the" or "a".')
        each = anchor.name == "every" or (anchor.name == "the" and anchor.head.plural and relation in DIRECTIONS)
        others = self.of(anchor.parts[0] if anchor.name == "some" else anchor)
        return self.within(among, self.node("relate_all" if each else "relate", others, values=[relation]))

    def _alike(self, part: Part, among: int) -> int:
        return self.within(among, self.node(f"same_{part.values('KIND')[0]}", self.of(part.parts[0])))

    def _unlike(self, part: Part, among: int) -> int:
        if part.values("RELATION") not in ([], ["from"]):
            raise NoMatch('Say "different ... from".')
        return self.node("exclude", self.node("exclude", among, self._alike(part, among)), self.of(part.parts[0]))

    def _between(self, part: Part, among: int) -> int:
        """From side to side."""
        ends = self.either(list(map(self.of, part.parts)))
        sides = (self.node("relate", ends, values=[side]) for side in ("left", "right"))
        return self.within(among, self.node("intersect", *sides))

    def within(self, among: int, things: int) -> int:
        return things if among == self.scene else self.node("intersect", among, things)


def _check_shared(phrases: Sequence[Part]) -> None:
    """In "yellow cubes and balls" the balls may be yellow or not."""
    if phrases and phrases[0].named("quality") and (bare := [own for own in phrases if not own.named("quality")]):
        raise NoMatch(f'Do the words of {phrases[0].said!r} hold of {bare[0].said!r} too? Repeat them, or put "the".')
