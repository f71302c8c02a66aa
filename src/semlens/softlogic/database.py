"""The atoms of each predicate, with constants numbered, and finding them by their arguments."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semlens.core import InputError
from semlens.softlogic.rules import spelled

type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.float64]


class Columns(NamedTuple):
    """Atoms as they come: a column for each argument, and perhaps their values. `source` names them in errors."""

    arguments: Sequence[Sequence[Any]]
    values: Sequence[float] | Floats | None
    source: str


class Index:
    """Finds the rows whose columns equal given ones."""

    def __init__(self, columns: Sequence[Ints], rows: Ints, radix: int) -> None:
        self._radix, space = radix, 1
        # Where a key would overflow, it is first replaced by its rank among those that occur.
        self._ranked: dict[int, Ints] = {}
        keys: Ints = np.zeros(len(rows), np.int64)
        for place, column in enumerate(columns):
            if space * radix >= 2**62:
                self._ranked[place], keys = np.unique(keys, return_inverse=True)
                space = len(self._ranked[place]) + 1
            keys, space = keys * radix + column[rows], space * radix
        self.rows = rows[np.argsort(keys, kind="stable")]
        if space > 16 * len(rows) + 4096:
            self._ranked[len(columns)], keys = np.unique(keys, return_inverse=True)
            space = len(self._ranked[len(columns)]) + 1
        self._counts = np.bincount(keys, minlength=space)
        self._starts = np.cumsum(self._counts) - self._counts

    def find(self, columns: Sequence[Ints], size: int) -> tuple[Ints, Ints]:
        """For each of `size` keys, where its matches start in `rows`, and how many there are."""
        keys: Ints = np.zeros(size, np.int64)
        for place, column in enumerate(columns):
            keys = self._rank(place, keys) * self._radix + column
        keys = self._rank(len(columns), keys)
        return self._starts[keys], self._counts[keys]

    def _rank(self, place: int, keys: Ints) -> Ints:
        if (known := self._ranked.get(place)) is None:
            return keys
        ranks = np.searchsorted(known, keys)
        return np.where(np.append(known, -1)[ranks] == keys, ranks, len(known))


class Table:
    """One predicate. `targets` numbers its unknown atoms and is -1 for observed ones; `values` is 0 for the unknown.

    Both end with one more entry, for row -1: an atom that is not listed.
    """

    def __init__(self, name: str, columns: Sequence[Ints], values: Floats, targets: Ints, radix: int) -> None:
        self.name, self.columns, self.radix = name, columns, radix
        self.values, self.targets = np.append(values, 0.0), np.append(targets, -1)
        self.is_open = bool((targets >= 0).any())
        self._whole: Index | None = None

    def __len__(self) -> int:
        return len(self.values) - 1

    def rows(self, columns: Sequence[Ints]) -> Ints:
        """The first row of each atom, or -1."""
        self._whole = self._whole or Index(self.columns, np.arange(len(self)), self.radix)
        starts, counts = self._whole.find(columns, len(columns[0]))
        return np.asarray(np.where(counts, np.append(self._whole.rows, -1)[starts], -1))


class Database:
    """Constants are equal if their text is, so 7 in a data frame is '7' in a rule."""

    def __init__(
        self,
        predicates: Mapping[str, tuple[str, int]],
        observed: Mapping[str, Sequence[Columns]],
        target: Mapping[str, Sequence[Columns]],
        mentioned: Iterable[str],
    ) -> None:
        """`predicates` gives each key's name and arity."""
        self._numbers: dict[str, int] = {}
        self.constants: list[Any] = []
        parts = {key: [*target.get(key, ()), *observed.get(key, ())] for key in predicates}
        # Targets go first, so that they come back as they were given.
        numbered = {
            key: [list(map(self._learn, part.arguments)) for part in parts[key]]
            for key in sorted(parts, key=lambda key: key not in target)
        }
        self._learn(list(mentioned))
        self.unknowns = 0
        self.tables = {
            key: self._table(name, arity, parts[key], numbered[key], len(target.get(key, ())))
            for key, (name, arity) in predicates.items()
        }

    @cached_property
    def order(self) -> Ints:
        """The place of each constant's text among them all."""
        return np.argsort(sorted(range(len(self.constants)), key=list(self._numbers).__getitem__))

    def numbers(self, constants: Iterable[Any]) -> Ints:
        """One that no atom has gets a number that none has."""
        return np.array([self._numbers.get(_text(constant), len(self.constants)) for constant in constants], np.int32)

    def texts(self, numbers: Iterable[Any]) -> list[str]:
        return [_text(self.constants[number]) for number in numbers]

    def spelled(self, table: Table, row: Any) -> str:
        return spelled(table.name, self.texts(column[row] for column in table.columns))

    def _learn(self, column: Sequence[Any]) -> Ints:
        own = dict.fromkeys(column, 0)
        for constant in own:
            own[constant] = number = self._numbers.setdefault(_text(constant), len(self.constants))
            self.constants += [constant] * (number == len(self.constants))
        return np.fromiter(map(own.__getitem__, column), np.int32, len(column))

    def _table(self, name: str, arity: int, parts: list[Columns], numbered: list[list[Ints]], unknown: int) -> Table:
        """The first `unknown` parts are targets. An atom that is listed again is dropped, if it agrees."""
        sizes = [len(columns[0]) for columns in numbered]
        columns = [np.concatenate([np.empty(0, np.int32), *(own[at] for own in numbered)]) for at in range(arity)]
        given = (np.ones(size) if part.values is None else part.values for part, size in zip(parts, sizes, strict=True))
        values, radix = np.concatenate([np.empty(0), *given]), len(self.constants) + 1
        rows = np.arange(len(values))
        is_target = rows < sum(sizes[:unknown])
        values[is_target] = 0
        table = Table(name, columns, values, np.where(is_target, rows + self.unknowns, -1), radix)
        firsts = table.rows(columns)
        if (kept := firsts == rows).all():
            self.unknowns += int(is_target.sum())
            return table
        for row in np.flatnonzero((values[firsts] != values) | (is_target[firsts] != is_target))[:1]:
            first, second = (parts[at].source for at in np.searchsorted(np.cumsum(sizes), [firsts[row], row], "right"))
            said = "a target" if is_target[firsts[row]] else f"{values[firsts[row]]:g}"
            raise InputError(
                f"{self.spelled(table, row)} is {said} in {first}, and {values[row]:g} in {second}. Keep one."
            )
        targets = np.where(is_target[kept], np.arange(kept.sum()) + self.unknowns, -1)
        self.unknowns += int(is_target[kept].sum())
        return Table(name, [column[kept] for column in columns], values[kept], targets, radix)


def _text(constant: Any) -> str:
    return str(int(constant) if isinstance(constant, float) and constant.is_integer() else constant)
