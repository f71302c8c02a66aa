"""A ground program: the rows of all its rules as one problem."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from semlens.core import InputError
from semlens.softlogic.database import Database, Floats
from semlens.softlogic.grounding import Ground
from semlens.softlogic.joins import Rows
from semlens.softlogic.rules import Rule, Variable, quoted
from semlens.softlogic.solver import Optimum, Problem, minimise

_LISTED_CLASHES = 3


class Field:
    """The rows of rule i are those from `starts[i]` to `starts[i + 1]`."""

    def __init__(self, rules: Sequence[Rule], database: Database, grounds: Sequence[Ground]) -> None:
        self.rules, self.database = rules, database
        self.sizes = [len(ground.offsets) for ground in grounds]
        self.starts = np.cumsum([0, *self.sizes])
        self._bindings = [ground.bindings for ground in grounds]
        self.problem = Problem(
            sparse.vstack([ground.matrix for ground in grounds], "csr"),
            np.concatenate([ground.offsets for ground in grounds]),
            np.repeat([np.inf if rule.weight is None else rule.weight for rule in rules], self.sizes),
            np.repeat([rule.squared for rule in rules], self.sizes),
            np.repeat([rule.kind == "equation" for rule in rules], self.sizes),
        )

    def solve(self, problem: Problem | None = None, start: Floats | None = None) -> Optimum:
        """`problem` may have other weights than this one, and more soft rows."""
        optimum = minimise(problem or self.problem, start)
        if not optimum.feasible:
            strains = np.abs(optimum.forces[: self.starts[-1]]) * np.isinf(self.problem.weights)
            rows = [row for row in np.argsort(-strains, kind="stable")[:_LISTED_CLASHES] if strains[row]]
            listed = "; ".join(f"{self.written(row)} ({self.origin(row)[0].place})" for row in rows)
            raise InputError(
                f"The hard rules cannot all hold on this data. The most strained: {listed}. "
                "Correct the data, or give one of these rules a weight."
            )
        return optimum

    def origin(self, row: int) -> tuple[Rule, Rows]:
        """The rule of a row, and the constants of its variables."""
        number = int(np.searchsorted(self.starts, row, "right")) - 1
        place = row - self.starts[number]
        columns = self._bindings[number].items()
        return self.rules[number], Rows({name: column[place : place + 1] for name, column in columns}, np.ones(1))

    def written(self, row: int) -> str:
        """The ground rule, on one line."""
        rule, bound = self.origin(row)
        constants = {name: self.database.texts(column)[0] for name, column in bound.columns.items()}
        terms = {term for atom in rule.atoms() for term in atom.terms if isinstance(term, Variable)}
        text = rule.text
        for name, start, end, _ in sorted(terms, key=lambda term: -term.start):
            text = text[:start] + (quoted(constants[name]) if name in constants else name) + text[end:]
        return " ".join(map(str.strip, text.splitlines()))
