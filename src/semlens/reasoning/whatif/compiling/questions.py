"""The rules that ask something."""

from semlens.reasoning.whatif.compiling.parts import Part, inside
from semlens.reasoning.whatif.compiling.phrases import Phrases
from semlens.reasoning.whatif.program import NoMatch


class Questions(Phrases):
    def _joined(self, part: Part) -> int:
        return self.node(part.symbols[0].name, *map(self.of, part.parts))

    def _listing(self, part: Part) -> int:
        asked = self.words[self.names.index("what")] if "what" in self.names else ""
        return self._all_of(
            part, self.node("filter_name", self.scene, values=["person"]) if asked == "who" else self.scene
        )

    def _converse(self, part: Part) -> int:
        *kinds, subject = part.parts
        things = self.node("related_by", self.of(subject), values=part.values("RELATION"))
        return self._all_of(part._replace(parts=kinds), things)

    def _count(self, part: Part) -> int:
        return self.node("count", self._listing(part))

    def _exists(self, part: Part) -> int:
        return self.node("exist", self.of(part.parts[0]))

    def _absent(self, part: Part) -> int:
        return self.node("not", self._exists(part))

    def _numbers(self, part: Part, way: str = "exactly") -> int:
        counts = [self.node("count", self.of(own)) for own in part.parts]
        if len(counts) == 1:
            counts.append(self.node("number", values=part.values("NUMBER") or [1]))
        way = next((own.value or own.name for own in part.symbols if own.name in ("BOUND", "more", "fewer")), way)
        if way in ("least", "most"):
            return self.node("not", self.node("less_than" if way == "least" else "greater_than", *counts))
        return self.node({"more": "greater_than", "fewer": "less_than", "exactly": "equal_integer"}[way], *counts)

    _bounded = _exactly = _compared = _as_many = _numbers

    def _at_least(self, part: Part) -> int:
        return self._numbers(part, "least")

    def _holds(self, part: Part) -> int:
        subject, predicate = part.parts
        if any(own.name == "alike" for own in inside(subject)) and "that" not in self.names[: self.names.index("same")]:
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

    def _match(self, part: Part) -> int:
        kinds = {*part.values("KIND"), *part.parts[0].values("KIND")}
        if len(kinds) > 1:
            raise NoMatch(f"A {' cannot be compared with a '.join(sorted(kinds))}.")
        (kind,) = kinds
        return self.node(f"equal_{kind}", *(self.node(f"query_{kind}", self.of(own)) for own in part.parts))

    def _larger(self, part: Part) -> int:
        sizes = [self.node("query_size", self.of(own)) for own in part.parts]
        return self.node("larger", *sizes[:: 1 if part.values("LARGER") == ["large"] else -1])

    def _query(self, part: Part) -> int:
        kinds = part.values("KIND") + part.values("HOW") + part.parts[0].values("KIND") or ["material"]
        return self.node(f"query_{kinds[0]}", self.of(part.parts[0]))


def _offered(part: Part) -> list[tuple[str, str]]:
    """The values in "red or blue" or "a cube or a sphere", and nothing if there is more to it."""
    if part.name == "quality":
        return part.values("ADJECTIVE")
    if part.name == "phrase":
        return [(part.head.kind, part.head.value)] if part.head.kind == "shape" and not part.parts else []
    if part.name in ("any_of", "either_quality") or (part.name in ("qualities", "kind") and len(part.parts) == 1):
        inner = list(map(_offered, part.parts))
        return [value for own in inner for value in own] if all(inner) else []
    return []
