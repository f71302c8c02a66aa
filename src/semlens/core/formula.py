"""Formulas: atoms under not, and, or.

An atom holds any hashable key: a noun while a question is being worded, the index of an input inside a
constraint. `substitute` moves a formula from one kind of key to another.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any


class Formula[K: Hashable]:
    """Base of the four kinds of node. Build formulas with `~`, `&` and `|`.

    >>> formula = Atom("dog") & ~Atom("cat")
    >>> str(formula)
    'dog and not cat'
    >>> formula.evaluate({"dog": True, "cat": False}.get)
    True
    """

    __slots__ = ()

    def __invert__(self) -> Formula[K]:
        return Not(self)

    def __and__(self, other: Formula[K]) -> Formula[K]:
        return And((self, other))

    def __or__(self, other: Formula[K]) -> Formula[K]:
        return Or((self, other))

    def atoms(self) -> tuple[K, ...]:
        """The distinct keys, from left to right."""
        raise NotImplementedError

    def substitute[J: Hashable](self, rename: Callable[[K], J]) -> Formula[J]:
        """The same formula over other keys."""
        raise NotImplementedError

    def evaluate(self, truth: Callable[[K], bool | None]) -> bool | None:
        """The truth value in Kleene's logic, where None is unknown: false and unknown is false."""
        raise NotImplementedError

    def to_json(self) -> Any:
        """Nested lists such as `["and", "dog", ["not", "cat"]]`. Keys must be strings or numbers."""
        raise NotImplementedError

    def bracketed(self) -> str:
        """As `str`, but with "(not A) or B" for "not A or B", which people read in two ways."""
        if isinstance(self, Not):
            inner = self.operand.bracketed()
            return f"not ({inner})" if isinstance(self.operand, Junction) else f"not {inner}"
        if not isinstance(self, Junction):
            return str(self)
        *earlier, last = self.operands
        words = [str(f) if isinstance(f, Atom) else f"({f.bracketed()})" for f in earlier]
        return f" {self.word} ".join(
            [*words, f"({last.bracketed()})" if isinstance(last, Junction) else last.bracketed()]
        )

    @staticmethod
    def from_json(data: Any) -> Formula[Any]:
        """The inverse of `to_json`."""
        match data:
            case ["not", operand]:
                return Not(Formula.from_json(operand))
            case ["and" | "or" as word, *operands]:
                return (And if word == "and" else Or)(tuple(map(Formula.from_json, operands)))
            case str() | int():
                return Atom(data)
        raise ValueError(f'{data!r} is not a formula: expected a key or a list led by "not", "and" or "or"')


@dataclass(frozen=True, slots=True)
class Atom[K: Hashable](Formula[K]):
    key: K

    def atoms(self) -> tuple[K, ...]:
        return (self.key,)

    def substitute[J: Hashable](self, rename: Callable[[K], J]) -> Formula[J]:
        return Atom(rename(self.key))

    def evaluate(self, truth: Callable[[K], bool | None]) -> bool | None:
        return truth(self.key)

    def to_json(self) -> Any:
        return self.key

    def __str__(self) -> str:
        return str(self.key)


@dataclass(frozen=True, slots=True)
class Not[K: Hashable](Formula[K]):
    operand: Formula[K]

    def atoms(self) -> tuple[K, ...]:
        return self.operand.atoms()

    def substitute[J: Hashable](self, rename: Callable[[K], J]) -> Formula[J]:
        return Not(self.operand.substitute(rename))

    def evaluate(self, truth: Callable[[K], bool | None]) -> bool | None:
        value = self.operand.evaluate(truth)
        return None if value is None else not value

    def to_json(self) -> Any:
        return ["not", self.operand.to_json()]

    def __str__(self) -> str:
        return f"not {_bracketed(self.operand)}"


@dataclass(frozen=True, slots=True)
class Junction[K: Hashable](Formula[K]):
    """What `And` and `Or` share. One operand with the value `decisive` settles the whole."""

    operands: tuple[Formula[K], ...]

    word = ""
    decisive = False

    def __post_init__(self) -> None:
        if len(self.operands) < 2:
            raise ValueError(f"'{self.word}' needs two or more operands, got {len(self.operands)}")

    def atoms(self) -> tuple[K, ...]:
        return tuple(dict.fromkeys(key for operand in self.operands for key in operand.atoms()))

    def substitute[J: Hashable](self, rename: Callable[[K], J]) -> Formula[J]:
        kind: type[Junction[Any]] = type(self)
        return kind(tuple([operand.substitute(rename) for operand in self.operands]))

    def evaluate(self, truth: Callable[[K], bool | None]) -> bool | None:
        values = [operand.evaluate(truth) for operand in self.operands]
        if self.decisive in values:
            return self.decisive
        return None if None in values else not self.decisive

    def to_json(self) -> Any:
        return [self.word, *[operand.to_json() for operand in self.operands]]

    def __str__(self) -> str:
        return f" {self.word} ".join(map(_bracketed, self.operands))


class And[K: Hashable](Junction[K]):
    __slots__ = ()
    word = "and"
    decisive = False


class Or[K: Hashable](Junction[K]):
    __slots__ = ()
    word = "or"
    decisive = True


def _bracketed(formula: Formula[Any]) -> str:
    return f"({formula})" if isinstance(formula, Junction) else str(formula)
