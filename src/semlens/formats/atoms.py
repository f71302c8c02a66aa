"""PSL's data files: an atom a line, with its arguments and perhaps its value, and tabs between them."""

import csv
import re
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from semlens.core import InputError
from semlens.formats.text import read_text

_SEPARATORS = "\t;,| "
_HEAD = 200
NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_WORDS = {"true": "1", "false": "0"}
# A spoilt value, which is no header.
_NO_VALUE = re.compile(r"nan?|n/a|null|none|-?inf|.*\b\d.*", re.I)
_COMMENT = re.compile(r"(?:# |//|sep=.$)")


def read_atoms(path: Path, name: str, arity: int) -> tuple[list[list[str]], NDArray[np.float64]]:
    """A column for each argument, and the values, which are 1 where they are left out."""
    lines = re.split(r"\r\n|\r|\n", read_text(path))
    head = list(islice((line for line in lines if line.strip(_SEPARATORS) and not _COMMENT.match(line)), _HEAD))
    separator = max(_SEPARATORS, key=lambda mark: _fit(head, mark, arity))
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line and not _COMMENT.match(line))
    cells_of_all: list[str] = []
    numbers: list[int] = []
    skipping = _preamble(head, separator, arity)
    valued = separator != " " and any(len(_cells(line, separator)) > arity for line in head[skipping:])
    for number, line in numbered:
        cells = _cells(line, separator)
        if not cells or (skipping and (skipping := skipping - 1) >= 0):
            continue
        if len(cells) not in (arity, arity + 1) or not all(cells):
            raise InputError(
                f"{path}, line {number}: {sum(map(bool, cells))} cells, and the rules give {name} {arity} arguments. "
                "Write those and perhaps a value, with tabs between them."
            )
        # A value that is left out is 1. One that is left empty, where others are given, is unknown.
        cells_of_all += (
            cells if len(cells) > arity else [*cells, "" if valued and line.count(separator) >= arity else "1"]
        )
        numbers.append(number)
    *columns, written = (cells_of_all[place :: arity + 1] for place in range(arity + 1))
    values = {text: _value(text) for text in dict.fromkeys(written)}
    if (bad := next((text for text, value in values.items() if not 0 <= value <= 1), None)) is not None:
        raise InputError(
            f"{path}, line {numbers[written.index(bad)]}: the value is {bad[:40]!r}. The rules give {name} {arity} "
            "arguments, so the cell after those is a number from 0 to 1."
        )
    return columns, np.fromiter(map(values.__getitem__, written), float, len(written))


def _cells(line: str, separator: str) -> list[str]:
    """Without the empty ones at the end. Between tabs, as in PSL, quotes count only around a whole cell."""
    if '"' not in line:
        cells = line.split(separator.strip(" ") or None)
    elif separator == "\t":
        cells = [re.sub(r'^"(.*)"$', lambda match: match[1].replace('""', '"'), cell) for cell in line.split("\t")]
    else:
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    if " " in line:
        cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _value(text: str) -> float:
    text = _WORDS.get(text.lower(), text)
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else np.nan


def _is_atom(cells: list[str], arity: int) -> bool:
    return len(cells) == arity or (len(cells) == arity + 1 and not np.isnan(_value(cells[-1])))


def _fit(lines: list[str], separator: str, arity: int) -> int:
    """Tabs, where there are any, are the separator. Otherwise it is the mark that splits most lines into atoms."""
    split = [_cells(line, separator) for line in lines if separator in line]
    if separator == "\t":
        return len(split) * _HEAD
    # One argument needs no separator, and "Room 2" has no value.
    atoms = sum(
        _is_atom(cells, arity) and (arity > 1 or _value(cells[-1]) % 1 > 0 or 0 <= _value(cells[-1]) <= 1)
        for cells in split
    )
    return atoms if arity > 1 or 2 * atoms >= len(lines) else 0


def _preamble(lines: list[str], separator: str, arity: int) -> int:
    """How many lines are a title and a header. A header is known by its cell above the values."""
    rows = [_cells(line, separator) for line in lines]
    for place, cells in enumerate(rows[:10]):
        if _is_atom(cells, arity) and (len(cells) > 1 or place >= 2):
            break
        if len(cells) == arity + 1 and cells[-1][0].isalpha() and not _NO_VALUE.fullmatch(cells[-1]):
            return place + 1
    return next((place for place, cells in enumerate(rows) if len(cells) >= min(arity, 2)), 0)
