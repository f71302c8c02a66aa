"""The rules that change the scene."""

from collections.abc import Sequence

from semlens.reasoning.whatif.compiling.parts import Part, inside
from semlens.reasoning.whatif.compiling.phrases import Phrases
from semlens.reasoning.whatif.program import NoMatch
from semlens.reasoning.whatif.vocabulary import Head


class Actions(Phrases):
    """Changes that are supposed `at_once` all find their things in the scene as it was before them."""

    def act(self, function: str, *inputs: int, values: Sequence[object] = ()) -> int:
        self.scene = self.node(function, self.scene, *inputs, values=values)
        return self.scene

    def _actions(self, part: Part) -> int:
        start, changes = self.scene, all(own.name == "change" for own in part.parts)
        for action in part.parts:
            self.of(action, *[start] * (self.at_once and changes and "if" in self.names))
        return self.scene

    def _add(self, part: Part) -> int:
        if part.named("extra") and "if" not in self.names:
            raise NoMatch('Say "Add another ...", or "If there were another ...".')
        if {"each", "every"} & {*self.words} and any(own.name == "every" for own in inside(part)):
            raise NoMatch("Add one for each thing in a sentence of its own.")
        # What is referred to is looked for before anything new could be taken for it.
        edits = [edit for detail in part.parts[1:] for edit in self.edits(detail)]
        added = []
        for new in part.named("extra") or part.parts[0].parts:
            before, count = self.scene, (new.values("NUMBER") or [1])[0]
            self.act("add", values=[count, *(f"{kind}={value}" for kind, value in self.traits(new))])
            added.append(self.node("exclude", self.scene, before))
        return self.apply(self.either(added), edits)

    def _remove(self, part: Part) -> int:
        return self.apply(self.of(part.parts[0]), [("remove", (), ())])

    def _keep(self, part: Part) -> int:
        kept = self.of(part.parts[0])
        self.act("remove", self.node("exclude", self.scene, kept))
        self.focus = kept
        return self.scene

    def _swap(self, part: Part) -> int:
        first, second = (self.node("unique", self.of(own), said=own.said) for own in part.parts)
        self.focus = self.node("union", first, second)
        return self.act("swap", first, second)

    def _change(self, part: Part, start: int | None = None) -> int:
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

    def _resize(self, part: Part) -> int:
        return self.apply(
            self.of(part.parts[0]), [("transform_size", (), part.values("RESIZE") + part.values("LARGER"))]
        )

    def _replace(self, part: Part) -> int:
        traits = [f"{kind}={value}" for kind, value in self.traits(part.parts[1])]
        return self.apply(self.of(part.parts[0]), [("replace", (), traits)])

    def _move(self, part: Part) -> int:
        return self.apply(self.of(part.parts[0]), self.edits(part.parts[1]))

    def edits(self, part: Part) -> list[tuple[str, Sequence[int], Sequence[str]]]:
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

    def traits(self, part: Part) -> list[tuple[str, str]]:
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
