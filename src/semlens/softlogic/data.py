"""Atoms from the caller: data frames, mappings and lists of rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from semlens.core import InputError
from semlens.softlogic.database import Columns


def as_columns(data: Any, name: str, arity: int) -> Columns:
    """A column for each argument, in order, and perhaps one more for the value.

    `data` is a pandas, Polars or Arrow frame, a list of rows, or a mapping from arguments to values.
    """
    if isinstance(data, Columns):
        return data
    source = f"the data of {name}"
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        columns = [data[label] for label in getattr(data, "column_names", data.columns)]
        lists = [column.to_pylist() if hasattr(column, "to_pylist") else column.to_list() for column in columns]
    else:
        rows = [(*_row(key), value) for key, value in data.items()] if isinstance(data, Mapping) else map(_row, data)
        whole = [(*row, 1.0) if len(row) == arity else row for row in rows]
        if odd := next((row for row in whole if len(row) != arity + 1), None):
            raise InputError(f"{source} has the row {odd!r:.80}, and the rules give {name} {arity} arguments.")
        lists = list(map(list, zip(*whole, strict=True))) or [[] for _ in range(arity)]
    if len(lists) not in (arity, arity + 1):
        raise InputError(
            f"{source} has {len(lists)} columns. Give one for each of its {arity} arguments, and perhaps the value."
        )
    for place, column in enumerate(lists[:arity], 1):
        if any(
            constant is None or str(constant) in ("<NA>", "NaT") or constant != constant for constant in set(column)
        ):
            raise InputError(f"{source} has an empty cell in column {place}. Fill it, or drop the row.")
    try:
        values = np.array(lists[arity], float) if lists[arity:] else None
    except (TypeError, ValueError) as error:
        raise InputError(f"{source} has a value that is no number ({error}). Its last column is the value.") from error
    if values is not None and len(outside := np.flatnonzero(~((values >= 0) & (values <= 1)))):
        raise InputError(f"{source} has the value {values[outside[0]]:g} in row {outside[0] + 1}. Give 0 to 1.")
    return Columns(lists[:arity], values, source)


def _row(row: Any) -> tuple[Any, ...]:
    return tuple(row) if isinstance(row, tuple | list | np.ndarray) else (row,)
