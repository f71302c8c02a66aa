"""Gathering one image's queries and rules into a probe, within a budget."""

from typing import Any

from semlens.core import Constraint, Edit, Formula, Probe, Query, Rule
from semlens.probes.context import Context


class Sheet:
    def __init__(self, context: Context, kind: str) -> None:
        self._context, self._kind = context, kind
        self._queries: list[Query] = []
        self._rules: list[Rule] = []

    @property
    def room(self) -> int:
        return self._context.budget - len(self._queries)

    def has(self, text: str, edit: Edit | None) -> bool:
        return any((query.text, query.edit) == (text, edit) for query in self._queries)

    def add(self, text: str, follows: Formula[int] | None = None, only: bool | None = None, **fields: Any) -> int:
        """Returns the query's index. `follows` and `only` make its rule, and `fields` are those of `Query`."""
        if follows is not None:
            self._rules.append(Rule(len(self._queries), follows, only))
        self._queries.append(Query((self._context.image,), text, **fields))
        return len(self._queries) - 1

    def probes(self) -> list[Probe]:
        constraint = Constraint(len(self._queries), tuple(self._rules))
        probe = Probe(self._kind, f"{self._context.image}#{self._kind}", tuple(self._queries), constraint)
        return [probe] if self._queries else []
