"""PSL's data files: an atom a line, with its arguments and perhaps its value, and tabs between them."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from semlens.core import InputError
from semlens.formats.text import read_text

_SEPARATORS = "\t;,| "
_HEAD = 200
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_WORDS = {"true": "1", "false": "0", "": "1"}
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
    for number, line in numbered:
        cells = _cells(line, separator)
        if not cells or (skipping and (skipping := skipping - 1) >= 0):
            continue
        if len(cells) not in (arity, arity + 1) or not all(cells):
            raise InputError(
                f"{path}, line {number}: {sum(map(bool, cells))} cells, and the rules give {name} {arity} arguments. "
                "Write those and perhaps a value, with tabs between them."
            )
        cells_of_all += cells if len(cells) > arity else [*cells, ""]
        numbers.append(number)
    *columns, written = (cells_of_all[place :: arity + 1] for place in range(arity + 1))
    values = {text: _value(text) for text in dict.fromkeys(written)}
    if bad := next((text for text, value in values.items() if not 0 <= value <= 1), None):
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
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else np.nan


def _is_atom(cells: list[str], arity: int) -> bool:
    return len(cells) == arity or (len(cells) == arity + 1 and not np.isnan(_value(cells[-1])))


def _fit(lines: list[str], separator: str, arity: int) -> int:
    """Tabs, where there are any, are the separator. Otherwise it is the mark that splits most lines into atoms."""
    split = [_cells(line, separator) for line in lines if separator in line]
    if separator == "\t":
        return len(split) * _HEAD
    # One argument needs no separator, and "Room 2" has no value.
    atoms = sum(_is_atom(cells, arity) and (arity > 1 or 0 <= _value(cells[-1]) <= 1) for cells in split)
    return atoms if arity > 1 or 2 * atoms >= len(lines) else 0


def _preamble(lines: list[str], separator: str, arity: int) -> int:
    """How many lines are a title and a header. A header is known by its cell above the values."""
    rows = [_cells(line, separator) for line in lines]
    widths = Counter(len(cells) for cells in rows if _is_atom(cells, arity))
    if not widths:
        return 0
    for place, cells in enumerate(rows[:10]):
        if len(cells) == arity + 1 and re.fullmatch(r"[^\W\d].*", cells[-1]) and not _is_atom(cells, arity):
            return place + 1 if not any(len(row) > arity and _is_atom(row, arity) for row in rows[:place]) else 0
    return next(place for place, cells in enumerate(rows) if len(cells) >= min(arity, 2))
