"""From rules and tables to one sparse row for each ground rule that has a target and can be violated."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from semlens.core import InputError
from semlens.core.frechet import graded
from semlens.softlogic.database import Database, Floats, Ints, Table
from semlens.softlogic.joins import NOTHING, Join, Rows, Source
from semlens.softlogic.rules import Atom, Rule, Variable, evaluated, spelled

MAX_JOINED_ROWS = 10**10
# What grounding and solving hold at their peak, for a ground rule and for each target in one.
_BYTES_A_RULE, _BYTES_A_TARGET = 160, 60
_LARGEST_NUMBER = 1e30
_GROUP, _LARGEST_DOMAIN = -1, 1 << 22


class Ground(NamedTuple):
    """Row i is violated by `matrix[i] @ targets + offsets[i]`, and has its constants in `bindings`."""

    matrix: Any
    offsets: Floats
    bindings: dict[str, Ints]


def ground(rules: Sequence[Rule], database: Database, memory: float) -> list[Ground]:
    """Every rule is sized before any is written out, and all must fit in `memory` bytes."""
    grounders = [_Grounder(rule, database) for rule in rules]
    if (needed := sum(grounder.bytes for grounder in grounders)) > memory:
        largest = max(grounders, key=lambda grounder: grounder.bytes)
        raise largest.refusal(
            f"has about {largest.size:,.0f} ground rules. The program would need {needed / 1e9:,.3g} GB, and "
            f"{memory / 1e9:,.3g} GB are allowed (--memory)"
        )
    return [grounder.ground(memory) for grounder in grounders]


class _Grounder:
    def __init__(self, rule: Rule, database: Database) -> None:
        self._rule, self._database = rule, database
        self._sums = {
            number: Source(number, atom, database.tables[atom.key], database)
            for number, (_, atom) in enumerate(rule.addends)
            if atom.summed
        }
        for atom in (atom for formula in rule.filters.values() for atom in formula.atoms() if not atom.compares):
            if database.tables[atom.key].is_open:
                raise InputError(f"{rule.place}: a filter cannot read {atom.predicate}, which has targets.")
        self._join = join = Join(list(self._sources()), rule.conditions, database)
        if join.work > MAX_JOINED_ROWS:
            raise self.refusal(f"joins about {join.work:,.0f} rows, over the limit of {MAX_JOINED_ROWS:,}")
        sample = self._with_targets(join.sample)
        summed = sum(source.matches(sample).size for source in self._sums.values())
        self.size = len(sample.slack) * join.scale
        self.bytes = self.size * _BYTES_A_RULE + (summed * join.scale + self.size * self._open()) * _BYTES_A_TARGET

    def refusal(self, why: str) -> InputError:
        return InputError(
            f"{self._rule.place}: the rule `{self._rule}` {why}. Add an observed atom to it that lists only the "
            "pairs worth considering, or solve the data in parts."
        )

    def ground(self, memory: float) -> Ground:
        blocks = (self._written(self._with_targets(rows)) for rows in self._join.blocks())
        first, others = next(blocks), []
        for block in blocks:
            others.append(block)
            # A sample can miss the one constant that joins with everything.
            if (memory := memory - len(block.offsets) * _BYTES_A_RULE - block.matrix.nnz * _BYTES_A_TARGET) < 0:
                raise self.refusal("has more ground rules than fit in the memory allowed (--memory)")
        if not others:
            return first
        return Ground(
            sparse.vstack([block.matrix for block in others], "csr"),
            np.concatenate([block.offsets for block in others]),
            {name: np.concatenate([block.bindings[name] for block in others]) for name in first.bindings},
        )

    def _open(self) -> int:
        return sum(self._database.tables[atom.key].is_open for _, atom in self._rule.addends)

    def _sources(self) -> Iterator[Source]:
        """A clause ranges over the atoms of its body. A variable that those lack takes its values from the targets."""
        rule, database = self._rule, self._database
        bound = {name for sign, atom in rule.addends if sign == 1 for name in atom.variables}
        unbound = {name for _, atom in rule.addends for name in atom.variables} - bound
        for number, (sign, atom) in enumerate(rule.addends):
            table = database.tables[atom.key]
            if rule.kind != "clause":
                if len(atom.summed) < len(atom.terms):
                    yield Source(number, *(_unsummed(atom, table) if atom.summed else (atom, table)), database)
            elif sign == 1:
                yield Source(number, atom, table, database, np.where(table.targets < 0, 1 - table.values, 0))
            else:
                listed = table.is_open and not atom.variables <= bound
                unbound -= atom.variables if listed else set()
                yield Source(number, atom, table, database, table.values, listed)
        if rule.kind == "clause" and unbound:
            raise InputError(
                f"{rule.place}: the variable {min(unbound)} stands only in the head or under a negation, where "
                "nothing lists its values. Add an atom with it to the body."
            )

    def _with_targets(self, rows: Rows) -> Rows:
        """As in PSL, a predicate with targets must list each atom that matters."""
        if self._sums:
            return rows
        has_target = np.zeros(len(rows.slack), bool)
        for number, (_, atom) in enumerate(self._rule.addends):
            if (table := self._database.tables[atom.key]).is_open:
                has_target |= table.targets[rows.columns[number]] >= 0
                if len(unlisted := np.flatnonzero(rows.columns[number] < 0)):
                    constants = [column[unlisted[0]] for column in rows.arguments(atom, self._database)]
                    raise InputError(
                        f"{self._rule.place}: the rule reaches {spelled(table.name, self._database.texts(constants))}, "
                        "which is neither observed nor a target. List it as one, or narrow the rule's body."
                    )
        return rows.take(np.flatnonzero(has_target))

    def _written(self, rows: Rows) -> Ground:
        rule, size = self._rule, len(rows.slack)
        everywhere, sizes = np.arange(size), dict[str, Floats]()
        bindings = {name: column for name, column in rows.columns.items() if isinstance(name, str)}
        if not size:
            return Ground(sparse.csr_array((0, self._database.unknowns)), rows.slack, bindings)
        members = {number: self._members(source, rows, sizes) for number, source in self._sums.items()}
        with np.errstate(all="ignore"):
            offsets, entries = np.zeros(size) + evaluated(rule.constant, sizes), []
            for number, (coefficient, atom) in enumerate(rule.addends):
                table = self._database.tables[atom.key]
                groups, found = members.get(number) or (everywhere, rows.columns[number])
                factors = np.broadcast_to(evaluated(coefficient, sizes), size)[groups]
                offsets += np.bincount(groups, factors * table.values[found], size)
                targets = table.targets[found]
                unknown = np.flatnonzero(targets >= 0)
                entries.append((factors[unknown], groups[unknown], targets[unknown]))
        factors, groups, targets = map(np.concatenate, zip(*entries, strict=True))
        places = groups.astype(np.int32), targets.astype(np.int32)
        matrix = sparse.csr_array((factors, places), shape=(size, self._database.unknowns))
        matrix.eliminate_zeros()
        counts = np.diff(matrix.indptr)
        if not (np.isfinite(offsets[counts > 0]).all() and np.isfinite(matrix.data).all()):
            raise InputError(f"{rule.place}: a coefficient is infinite. Guard an empty sum's size, as in @Max[1, |X|].")
        if max(np.abs(own).max(initial=0) for own in (offsets[counts > 0], matrix.data)) > _LARGEST_NUMBER:
            raise InputError(f"{rule.place}: a coefficient is over {_LARGEST_NUMBER:g}. Scale the rule down.")
        highest = offsets + np.bincount(everywhere.repeat(counts), np.maximum(matrix.data, 0), size)
        kept = np.flatnonzero((counts > 0) & ((highest > NOTHING) | (rule.kind == "equation")))
        bindings = {name: column[kept] for name, column in bindings.items()}
        return Ground(matrix if len(kept) == size else matrix[kept], offsets[kept], bindings)

    def _members(self, source: Source, rows: Rows, sizes: dict[str, Floats]) -> tuple[Ints, Ints]:
        """For each atom of a sum, its ground rule and its row in the table. `sizes` gets those of the sum."""
        size = len(rows.slack)
        rows = rows._replace(columns=rows.columns | {_GROUP: np.arange(size)})
        members = summed_atoms(source, rows, self._rule)
        groups = members.columns[_GROUP]
        counts: Ints = np.bincount(groups, minlength=size)
        if not source.table.is_open and any(map(callable, [self._rule.constant, *dict(self._rule.addends)])):
            counts = self._closed_size(source, rows)
        sizes |= dict.fromkeys(source.atom.summed, counts.astype(float))
        return groups, members.columns[source.number]

    def _closed_size(self, source: Source, rows: Rows) -> Ints:
        """As in PSL, a sum over a predicate with no targets counts its unlisted atoms too, which are 0."""
        names, size = source.atom.summed, len(rows.slack)
        domains = [np.unique(source.columns[name]) for name in names]
        total = math.prod(map(len, domains))
        if not any(name in self._rule.filters for name in names):
            return np.full(size, total)
        if total > _LARGEST_DOMAIN or total * self.size > MAX_JOINED_ROWS:
            raise self.refusal(f"would filter {total:,} atoms for each ground rule, to count them")
        columns = [grid.ravel() for grid in np.meshgrid(*domains)]
        table = Table(source.table.name, columns, np.zeros(total), np.full(total, -1), source.table.radix)
        every = Source(source.number, Atom("", tuple(Variable(n, summed=True) for n in names)), table, self._database)
        parts = np.array_split(np.arange(size), size * total // _LARGEST_DOMAIN + 1)
        passed = (summed_atoms(every, rows.take(part), self._rule).columns[_GROUP] for part in parts)
        return np.asarray(sum(np.bincount(groups, minlength=size) for groups in passed))


def summed_atoms(source: Source, rows: Rows, rule: Rule) -> Rows:
    """Each row once for every atom of the sum that the rule's filters let through."""
    matches = source.matches(rows)
    members = matches.at(np.arange(matches.size))
    for name in source.atom.summed:
        if name in rule.filters:
            truths = {atom: members.holds(atom, source.database) * 1.0 for atom in rule.filters[name].atoms()}
            members = members.take(np.flatnonzero(graded(np, rule.filters[name], truths.__getitem__)))
    return members


def _unsummed(atom: Atom, table: Table) -> tuple[Atom, Table]:
    """The atom without its summed variables, and the distinct values that its other arguments take."""
    places = [at for at, term in enumerate(atom.terms) if not (isinstance(term, Variable) and term.summed)]
    terms, columns = tuple(atom.terms[at] for at in places), [table.columns[at] for at in places]
    firsts = np.unique(Table(table.name, columns, table.values[:-1], table.targets[:-1], table.radix).rows(columns))
    distinct = [column[firsts] for column in columns]
    return Atom(atom.predicate, terms), Table(
        table.name, distinct, table.values[firsts], -np.ones_like(firsts), table.radix
    )
