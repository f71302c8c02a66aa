"""The result of inference: the targets' values, and why each is what it is."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from semlens.core import InputError
from semlens.softlogic.database import Floats, Table
from semlens.softlogic.field import Field
from semlens.softlogic.grounding import summed_atoms
from semlens.softlogic.joins import Source
from semlens.softlogic.rules import spelled
from semlens.softlogic.solver import Optimum
from semlens.softlogic.syntax import parse_atom

_DIGITS = 6
_LISTED_OF_A_SUM = 10


class Solution:
    """`objective` takes the weights as written, and is at most `gap` above the least possible."""

    def __init__(self, field: Field, optimum: Optimum) -> None:
        self._field, self._database, self._optimum = field, field.database, optimum
        self.objective, self.gap = optimum.objective, optimum.objective - optimum.bound
        self.ground_rules = int(field.starts[-1])

    def values(self, name: str) -> Floats:
        """Those of a predicate's targets, in the order in which they were first listed."""
        targets = self._table(name).targets
        return np.asarray(self._optimum.values[targets[targets >= 0]].round(_DIGITS))

    def rows(self, name: str) -> list[list[Any]]:
        """The arguments and value of each of a predicate's targets."""
        table, values, constants = self._table(name), self.values(name).tolist(), self._database.constants
        columns = ([constants[number] for number in column[: len(values)].tolist()] for column in table.columns)
        return list(map(list, zip(*columns, values, strict=True)))

    def by_rule(self) -> list[dict[str, Any]]:
        """For each rule, its `ground_rules` and its share of the `objective`."""
        field = self._field
        costs = np.split(field.problem.costs(self._optimum.values), field.starts[1:-1])
        return [
            {"rule": str(rule), "ground_rules": len(own), "objective": (rule.weight or 0) * float(own.sum())}
            for rule, own in zip(field.rules, costs, strict=True)
        ]

    def explain(self, atom: str, *arguments: Any, limit: int = 10) -> dict[str, Any]:
        """The ground rules that push on an atom, strongest first. Give "Knows(Ann, Bo)", or "Knows", "Ann", "Bo".

        A `force` above 0 pushes the atom up. `up` and `down` are the sums over all rules, listed or not, and they
        balance unless the value is 0 or 1.
        """
        name, constants = (atom, list(arguments)) if arguments else parse_atom(atom)
        table, text = self._table(name), spelled(name, list(map(str, constants)))
        if len(constants) != len(table.columns):
            raise InputError(f"Cannot explain {text}: {table.name} has {len(table.columns)} arguments.")
        if (row := table.rows(list(self._database.numbers(constants)[:, None]))[0]) < 0:
            raise InputError(f"Cannot explain {text}: it is neither observed nor a target. Check the spelling.")
        target, matrix = table.targets[row], self._by_column
        entries = slice(*matrix.indptr[target : target + 2]) if target >= 0 else slice(0)
        rows = matrix.indices[entries]
        forces = np.round(-matrix.data[entries] * self._optimum.forces[rows], _DIGITS)
        strongest = [at for at in np.argsort(-np.abs(forces), kind="stable")[:limit] if forces[at]]
        return {
            "atom": self._database.spelled(table, row),
            "value": self._value(table, row),
            "observed": bool(target < 0),
            "up": round(float(forces[forces > 0].sum()), _DIGITS),
            "down": abs(round(float(forces[forces < 0].sum()), _DIGITS)),
            "pushing": int(np.count_nonzero(forces)),
            "rules": [self._push(rows[at], float(forces[at])) for at in strongest],
        }

    @cached_property
    def _by_column(self) -> Any:
        return self._field.problem.matrix.tocsc()

    def _table(self, name: str) -> Table:
        if (table := self._database.tables.get(name.casefold())) is None:
            used = ", ".join(sorted(table.name for table in self._database.tables.values()))
            raise InputError(f"No rule has the predicate {name}. The rules use: {used}.")
        return table

    def _value(self, table: Table, row: int) -> float:
        target = table.targets[row]
        return round(float(table.values[row] if target < 0 else self._optimum.values[target]), _DIGITS)

    def _push(self, row: int, force: float) -> dict[str, Any]:
        field = self._field
        rule = field.origin(row)[0]
        return {"rule": field.written(row), "weight": rule.weight, "force": force, "atoms": list(self._atoms(row))}

    def _atoms(self, row: int) -> Iterator[list[Any]]:
        """Each one's predicate, arguments and value."""
        (rule, bound), database = self._field.origin(row), self._database
        for number, (_, atom) in enumerate(rule.addends):
            table = database.tables[atom.key]
            if atom.summed:
                members = summed_atoms(Source(number, atom, table, database), bound, rule).columns[number]
                largest = sorted(members, key=lambda member: -self._value(table, member))[:_LISTED_OF_A_SUM]
                for member in largest:
                    constants = database.texts(column[member] for column in table.columns)
                    yield [table.name, *constants, self._value(table, member)]
            else:
                arguments = bound.arguments(atom, database)
                constants = database.texts(column[0] for column in arguments)
                yield [table.name, *constants, self._value(table, table.rows(arguments)[0])]
