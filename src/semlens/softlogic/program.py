"""A PSL program: its rules, grounding them on data, and solving."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.softlogic.data import as_columns
from semlens.softlogic.database import Columns, Database
from semlens.softlogic.field import Field
from semlens.softlogic.grounding import ground
from semlens.softlogic.learning import learned_weights
from semlens.softlogic.rules import Rule
from semlens.softlogic.solution import Solution
from semlens.softlogic.syntax import parse_rules

# By predicate. Several tables of one predicate come as pairs.
type Data = Mapping[str, Any] | Sequence[tuple[str, Any]]


class Program:
    """Rules in PSL's syntax. `memory` is the gigabytes that a grounding may take: by default, 80% of the machine's.

    >>> program = Program("3: Cup(X) & On(X, Y) -> Table(Y) ^2   1: !Table(Y) ^2")
    >>> program.solve({"Cup": {"a": 0.8}, "On": [("a", "b")]}, {"Table": ["b"]}).rows("Table")
    [['b', 0.6]]
    """

    def __init__(self, rules: str | Sequence[Rule], source: str = "rules", memory: float | None = None) -> None:
        if memory is not None and not memory > 0:
            raise InputError(f"--memory is {memory:g}. Give the gigabytes that may be used.")
        self.rules = parse_rules(rules, source) if isinstance(rules, str) else list(rules)
        self._memory = memory or 0.8 * _machine_bytes() / 1e9
        atoms = [atom for rule in self.rules for atom in rule.atoms()]
        self._predicates = {a.key: (a.predicate, len(a.terms)) for a in reversed(atoms) if not a.compares}
        self._constants = [term for atom in atoms for term in atom.terms if isinstance(term, str)]

    def __str__(self) -> str:
        return "".join(f"{rule}\n" for rule in self.rules)

    def arity(self, name: str) -> int | None:
        """None for a predicate that no rule has."""
        return self._predicates.get(name.casefold(), (name, None))[1]

    def solve(self, observed: Data, target: Data) -> Solution:
        """The likeliest values of the `target` atoms. Whatever is not listed of another predicate is 0."""
        field = self.ground(observed, target)
        return Solution(field, field.solve())

    def learn(self, observed: Data, target: Data, truth: Data) -> Program:
        """The same rules, with the weights that bring the targets nearest to `truth`, which may list only some."""
        weights = learned_weights(self.ground(observed, target), self._tables(truth, "truth"))
        rules = [replace(rule, weight=weight) for rule, weight in zip(self.rules, weights, strict=True)]
        return Program(rules, memory=self._memory)

    def ground(self, observed: Data, target: Data) -> Field:
        known, unknown = self._tables(observed), self._tables(target, "target")
        if missing := sorted(name for key, (name, _) in self._predicates.items() if key not in known | unknown):
            raise InputError(
                f"The rules use {', '.join(missing)}, for which there is no data. Give --observed {missing[0]}=FILE "
                f"or --target {missing[0]}=FILE; an empty file makes it false everywhere."
            )
        if not unknown:
            raise InputError("Nothing is unknown. List the atoms to infer with --target NAME=FILE.")
        database = Database(self._predicates, known, unknown, self._constants)
        return Field(self.rules, database, ground(self.rules, database, self._memory * 1e9))

    def _tables(self, data: Data, needed_as: str = "") -> dict[str, list[Columns]]:
        tables: dict[str, list[Columns]] = {}
        for name, table in data.items() if isinstance(data, Mapping) else data:
            if arity := self.arity(name):
                tables.setdefault(name.casefold(), []).append(as_columns(table, name, arity, needed_as != "target"))
            elif needed_as:
                used = ", ".join(sorted(name for name, _ in self._predicates.values()))
                raise InputError(f"No rule has the {needed_as} {name}. The rules use: {used}.")
            else:
                logging.getLogger("semlens").warning("No rule has the predicate %s, so its data is not used.", name)
        return tables


def _machine_bytes() -> float:
    """A container's limit, where that is lower."""
    limits = [float(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")) if hasattr(os, "sysconf") else 8e9]
    with suppress(OSError, ValueError):
        limits.append(float(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)
