"""A parse, with the symbols of its sentence put back in."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from semlens.reasoning.whatif.parsing import Rule
from semlens.reasoning.whatif.vocabulary import Head, Symbol


class Part(NamedTuple):
    """A rule with its own symbols, and the rules inside it."""

    name: str
    symbols: list[Symbol]
    parts: list[Part]
    said: str

    def values(self, name: str) -> list[Any]:
        return [symbol.value for symbol in self.symbols if symbol.name == name]

    def has(self, name: str) -> bool:
        return bool(self.values(name))

    def named(self, *names: str) -> list[Part]:
        return [part for part in self.parts if part.name in names]

    @property
    def head(self) -> Head:
        head: Head = (self.values("NOUN") or [self.parts[0].head])[0]
        return head


def _places(rule: Rule | int) -> Iterator[int]:
    yield from [rule] if isinstance(rule, int) else (place for part in rule[1] for place in _places(part))


def part_of(rule: Rule, symbols: Sequence[Symbol]) -> Part:
    own = [symbols[part] for part in rule[1] if isinstance(part, int)]
    inner = [part_of(part, symbols) for part in rule[1] if not isinstance(part, int)]
    places = list(_places(rule))
    return Part(rule[0], own, inner, " ".join(s.said for s in symbols[places[0] : places[-1] + 1]) if places else "")


def inside(part: Part) -> Iterator[Part]:
    for own in part.parts:
        yield from (own, *inside(own))
