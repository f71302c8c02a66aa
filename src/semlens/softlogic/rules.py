"""What a PSL rule is. Logical and arithmetic rules take one form: a weighted sum of atoms that should not exceed 0."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from semlens.core import Formula


class Variable(NamedTuple):
    """`start` and `end` are its place in the rule's text."""

    name: str
    start: int = 0
    end: int = 0
    summed: bool = False


type Term = Variable | str
# A number, or what works one out from the sizes of the sums.
type Coefficient = float | Callable[[Mapping[str, Any]], Any]


class Atom(NamedTuple):
    """`predicate` is as written. A comparison has "==", "!=" or "%" there."""

    predicate: str
    terms: tuple[Term, ...]

    @property
    def key(self) -> str:
        return self.predicate.casefold()

    @property
    def compares(self) -> bool:
        return self.predicate in ("==", "!=", "%")

    @property
    def variables(self) -> set[str]:
        return {term.name for term in self.terms if isinstance(term, Variable)}

    @property
    def summed(self) -> list[str]:
        return [term.name for term in self.terms if isinstance(term, Variable) and term.summed]


@dataclass(frozen=True)
class Rule:
    """It is violated by as much as `constant` plus each atom times its coefficient lies above 0.

    An "equation" is also violated below 0. A rule is ground wherever its `conditions` have the given truth, and a
    hard one has no `weight`. `text` leaves out the weight.
    """

    text: str
    place: str
    kind: Literal["clause", "inequality", "equation"]
    weight: float | None
    squared: bool
    addends: tuple[tuple[Coefficient, Atom], ...]
    constant: Coefficient
    conditions: tuple[tuple[Atom, bool], ...] = ()
    filters: Mapping[str, Formula[Atom]] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.text if self.weight is None else f"{self.weight:.6g}: {self.text}"

    def atoms(self) -> Iterator[Atom]:
        """All of them, comparisons and filters included."""
        yield from (atom for _, atom in self.addends)
        yield from (atom for atom, _ in self.conditions)
        for formula in self.filters.values():
            yield from formula.atoms()


def evaluated(coefficient: Coefficient, sizes: Mapping[str, Any]) -> Any:
    return coefficient(sizes) if callable(coefficient) else coefficient


def quoted(constant: str) -> str:
    return "'" + constant.replace("\\", "\\\\").replace("'", "\\'") + "'"


def spelled(predicate: str, constants: list[str]) -> str:
    """A ground atom, as a rule would have it."""
    return f"{predicate}({', '.join(map(quoted, constants))})"
