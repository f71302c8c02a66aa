"""Finding the values of a rule's variables by joining tables, a block of rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semlens.softlogic.database import Database, Floats, Index, Ints, Table
from semlens.softlogic.rules import Atom, Variable

# Less than this is rounding, as in 0.7 + 0.3 - 1.
NOTHING = 1e-12
_SAMPLE, _BLOCK = 1 << 13, 1 << 17


class Rows(NamedTuple):
    """A column of constants for each variable's name, and of table rows for each source's number.

    `slack` is the most by which a clause could still be violated.
    """

    columns: dict[str | int, Ints]
    slack: Floats

    def take(self, places: Ints) -> Rows:
        return Rows({key: column[places] for key, column in self.columns.items()}, self.slack[places])

    def arguments(self, atom: Atom, database: Database) -> list[Ints]:
        return [
            self.columns[term.name] if isinstance(term, Variable) else database.numbers([term]).repeat(len(self.slack))
            for term in atom.terms
        ]

    def holds(self, atom: Atom, database: Database) -> NDArray[np.bool_]:
        """Whether a comparison holds, or an observed atom is above 0."""
        arguments = self.arguments(atom, database)
        if not atom.compares:
            table = database.tables[atom.key]
            return np.asarray(table.values[table.rows(arguments)] > 0)
        first, second = (database.order[column] for column in arguments) if atom.predicate == "%" else arguments
        return np.asarray(first < second if atom.predicate == "%" else (first == second) == (atom.predicate == "=="))


@dataclass
class Source:
    """An atom and its table. `cost` is the slack that each row takes, and one that is not `listed` may be absent."""

    number: int
    atom: Atom
    table: Table
    database: Database
    cost: Floats | None = None
    listed: bool = True
    _indexes: dict[tuple[str, ...], Index] = field(default_factory=dict)

    def __post_init__(self) -> None:
        fits = np.ones(len(self.table), bool) if self.cost is None else self.cost[:-1] < 1
        self.columns: dict[str, Ints] = {}
        for term, column in zip(self.atom.terms, self.table.columns, strict=True):
            if not isinstance(term, Variable):
                fits &= column == self.database.numbers([term])
            elif self.columns.setdefault(term.name, column) is not column:
                fits &= column == self.columns[term.name]
        self._fitting = np.flatnonzero(fits)

    def matches(self, rows: Rows) -> Matches:
        shared = tuple(name for name in self.columns if name in rows.columns)
        if shared not in self._indexes:
            self._indexes[shared] = Index([self.columns[name] for name in shared], self._fitting, self.table.radix)
        index = self._indexes[shared]
        starts, counts = index.find([rows.columns[name] for name in shared], len(rows.slack))
        ends = np.cumsum(counts)
        return Matches(self, rows, index.rows, starts + counts - ends, ends, int(ends[-1]) if len(ends) else 0)

    def looked_up(self, rows: Rows) -> Rows:
        """For an atom whose variables all have values."""
        found = self.table.rows(rows.arguments(self.atom, self.database))
        slack = rows.slack if self.cost is None else rows.slack - self.cost[found]
        return Rows(rows.columns | {self.number: found}, np.where(found < 0, 0.0, slack) if self.listed else slack)


class Matches(NamedTuple):
    """The result of a join, counted and not yet written out."""

    source: Source
    rows: Rows
    table_rows: Ints
    shifts: Ints
    ends: Ints
    size: int

    def at(self, places: Ints) -> Rows:
        origins = np.searchsorted(self.ends, places, "right")
        found, (columns, slack) = self.table_rows[places + self.shifts[origins]], self.rows.take(origins)
        columns |= {name: column[found] for name, column in self.source.columns.items() if name not in columns}
        cost = self.source.cost
        return Rows(columns | {self.source.number: found}, slack if cost is None else slack - cost[found])


class Join:
    """Its order is chosen on a sample of the rows, which also tells the `work` and the size beforehand.

    Each row of `sample` stands for `scale` rows of the result.
    """

    def __init__(self, sources: Sequence[Source], conditions: Sequence[tuple[Atom, bool]], database: Database) -> None:
        self._sources, self._conditions, self._database = sources, conditions, database
        self._order: list[Source] = []
        self.scale, self.work = 1.0, 0.0
        rows = self._start = self._sifted(Rows({}, np.ones(1)), None)
        while waiting := [source for source in sources if source.listed and source.number not in rows.columns]:
            best = min((source.matches(rows) for source in waiting), key=lambda matches: matches.size)
            self._order.append(best.source)
            self.work += best.size * self.scale
            places = np.arange(min(best.size, _SAMPLE))
            if best.size > _SAMPLE:
                places = np.sort(np.random.default_rng(0).integers(best.size, size=_SAMPLE))
                self.scale *= best.size / _SAMPLE
            rows = self._sifted(best.at(places), rows)
        self.sample = rows

    def blocks(self) -> Iterator[Rows]:
        """At least one, which may be empty."""
        yield self.sample if self.scale == 1 else self.sample.take(np.arange(0))
        if self.scale > 1:
            yield from self._blocks(self._start, 0)

    def _blocks(self, rows: Rows, step: int) -> Iterator[Rows]:
        if step == len(self._order):
            yield rows
            return
        matches = self._order[step].matches(rows)
        for first in range(0, matches.size, _BLOCK):
            block = matches.at(np.arange(first, min(first + _BLOCK, matches.size)))
            yield from self._blocks(self._sifted(block, rows), step + 1)

    def _sifted(self, rows: Rows, before: Rows | None) -> Rows:
        """Apply whatever has only now got values for all its variables."""
        for atom, truth in self._conditions:
            if atom.variables <= rows.columns.keys() and not (before and atom.variables <= before.columns.keys()):
                rows = rows._replace(slack=rows.slack * (rows.holds(atom, self._database) == truth))
        for source in self._sources:
            if source.number not in rows.columns and source.atom.variables <= rows.columns.keys():
                rows = source.looked_up(_alive(rows, 0.5))
        return _alive(rows, 1.0)


def _alive(rows: Rows, share: float) -> Rows:
    """Without the rows that have no slack, if fewer than `share` have any."""
    alive = rows.slack > NOTHING
    return rows.take(np.flatnonzero(alive)) if np.count_nonzero(alive) < share * len(alive) else rows
