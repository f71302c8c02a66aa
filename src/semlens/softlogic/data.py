"""Atoms from the caller: data frames, mappings and lists of rows."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from semlens.core import InputError
from semlens.softlogic.database import Columns


def as_columns(data: Any, name: str, arity: int, valued: bool = True) -> Columns:
    """A column for each argument, in order, and perhaps one more for the value, which counts if `valued`.

    `data` is a pandas, Polars or Arrow frame, a list of rows, or a mapping from arguments to values.
    """
    if isinstance(data, Columns):
        return data
    source = f"the data of {name}"
    if isinstance(data, str | bytes) or not (isinstance(data, Iterable) or hasattr(data, "__arrow_c_stream__")):
        raise InputError(f"{source} is a {type(data).__name__}. Give a data frame, a list of rows or a mapping.")
    if hasattr(data, "reset_index"):
        frame = _with_index(data.to_frame() if data.ndim == 1 else data, arity)
        lists = [column.to_list() for _, column in frame.items()]
    elif hasattr(data, "columns"):
        columns = data.columns if hasattr(data, "column_names") else data.get_columns()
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
        if not all(issubclass(kind, Hashable) for kind in set(map(type, column))):
            raise InputError(f"{source} has a list or a mapping in column {place}. Give one constant a cell.")
        if any(
            constant is None or str(constant) in ("<NA>", "NaT") or constant != constant for constant in set(column)
        ):
            raise InputError(f"{source} has an empty cell in column {place}. Fill it, or drop the row.")
    try:
        values = np.fromiter(lists[arity], float) if lists[arity:] and valued else None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{source} has a value that is no number ({error}). Its last column is the value.") from error
    if values is not None and len(outside := np.flatnonzero(~((values >= 0) & (values <= 1)))):
        raise InputError(f"{source} has the value {values[outside[0]]:g} in row {outside[0] + 1}. Give 0 to 1.")
    return Columns(lists[:arity], values, source)


def _with_index(frame: Any, arity: int) -> Any:
    """A pandas index holds arguments where the columns lack some, or hold only values."""
    levels, width = frame.index.nlevels, frame.shape[1]
    meant = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    valued = width and frame.dtypes.iloc[-1].kind in "fb"
    fits = width + levels == arity + 1 if valued else width + levels in (arity, arity + 1) and width < arity
    return frame.reset_index(allow_duplicates=True) if meant and fits else frame


def _row(row: Any) -> tuple[Any, ...]:
    plain = row.tolist() if isinstance(row, np.ndarray | np.generic) else row
    return tuple(
        plain.values() if isinstance(plain, Mapping) else plain if isinstance(plain, tuple | list) else [plain]
    )
