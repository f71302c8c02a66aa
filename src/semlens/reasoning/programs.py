"""`psl`: a soft-logic program from files or data frames."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from semlens.formats.atoms import read_atoms
from semlens.formats.text import read_text
from semlens.softlogic import Program
from semlens.softlogic.database import Columns
from semlens.softlogic.program import Data

_MAX_RULE_BYTES = 2**24


def psl(
    rules: str | os.PathLike[str],
    observed: Data,
    target: Data,
    *,
    truth: Data | None = None,
    explain: str | Sequence[str] = (),
    memory: float | None = None,
) -> dict[str, Any]:
    """The likeliest values of the `target` atoms, under a file of PSL rules or their text.

    Data maps each predicate's name to a file, a data frame, a list of rows, or a mapping from arguments to values.
    With `truth`, the weights are first learned from it. `explain` names atoms such as "Knows(Ann, Bo)".

    >>> psl("3: Wet(X) -> Rain(X) ^2  1: !Rain(X) ^2", {"Wet": {"road": 0.8}}, {"Rain": ["road"]})["values"]
    {'Rain': [['road', 0.6]]}
    """
    if isinstance(rules, str) and "(" in rules and not os.path.isfile(rules):  # noqa: PTH113
        program = Program(rules, memory=memory)
    else:
        program = Program(read_text(Path(rules), _MAX_RULE_BYTES), os.fspath(rules), memory)
    known, unknown = _read(observed, program), _read(target, program)
    if truth:
        program = program.learn(known, unknown, _read(truth, program))
    solution = program.solve(known, unknown)
    names = {name.casefold(): name for name, _ in reversed(unknown)}
    return {
        "objective": solution.objective,
        "gap": solution.gap,
        "ground_rules": solution.ground_rules,
        "rules": solution.by_rule(),
        "explanations": list(map(solution.explain, [explain] if isinstance(explain, str) else explain)),
        "values": {name: solution.rows(name) for name, _ in unknown if name in names.values()},
    }


def _read(data: Data, program: Program) -> list[tuple[str, Any]]:
    tables = []
    for name, table in data.items() if isinstance(data, Mapping) else data:
        if isinstance(table, str | os.PathLike) and (arity := program.arity(name)):
            table = Columns(*read_atoms(Path(table), name, arity), os.fspath(table))
        tables.append((name, table))
    return tables
