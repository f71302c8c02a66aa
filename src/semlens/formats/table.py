"""CSV and TSV, as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from semlens.core import InputError
from semlens.formats.columns import Columns, columns_of, lacking
from semlens.formats.records import Record
from semlens.formats.text import MAX_LINE_LENGTH, read_lines

_HEADER_WITHIN = 50
_QUOTE = 'Put a cell in quotes if it holds a separator or a quote, and double the quotes inside: "a ""b"", c".'


class Layout(NamedTuple):
    """A kind of table. `fit` gives 2 for a header that will do and 1 for half of one, and `lacking` says why not."""

    fit: Callable[[tuple[str, ...]], int]
    lacking: Callable[[tuple[str, ...]], str]
    example: str


def _fit(header: tuple[str, ...]) -> int:
    columns = columns_of(header)
    return 2 if columns.readable else bool(columns.images or columns.question or columns.captions)


_QUESTIONS = Layout(_fit, lacking, "image,question,answer and a row for each question")


def open_table(path: Path, layout: Layout = _QUESTIONS) -> tuple[str, Iterator[Record]]:
    """The kind of table, and its rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    lines = read_lines(path)
    line, separator, header = _header(path, lines, layout)
    columns = columns_of(header) if layout is _QUESTIONS else None
    kind = "CSV" if separator != "\t" else "VLMEvalKit" if columns and columns.index else "TSV"
    return kind, _rows(path, lines, line, separator, header, columns)


def _header(path: Path, lines: Iterator[str], layout: Layout) -> tuple[int, str, tuple[str, ...]]:
    """Whatever stands above the first line that fits the layout is a title."""
    separators, nearest = ",\t;|", (-1, -1, 0, tuple[str, ...]())
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        if declared := re.match(r'"?sep=(.)', line, re.I):
            separators = declared[1] + separators
            continue
        for separator in separators if line.strip() else ():
            try:
                cells = next(csv.reader([line[: 2**16]], delimiter=separator, skipinitialspace=separator != " "))
                known = layout.fit(header := tuple(cell.strip() for cell in cells))
            except (ValueError, csv.Error) as error:
                raise InputError(f"{path}, line {number}: {error}.") from error
            if known == 2:
                return number, separator, header
            nearest = max(nearest, (known, min(sum(map(bool, header)), 2), -number, header))
    if not nearest[3]:
        raise InputError(f"{path} is empty. Give it a header such as {layout.example}.")
    raise InputError(f"{path}, line {-nearest[2]}: {layout.lacking(nearest[3])}")


def _rows(
    path: Path, lines: Iterator[str], above: int, separator: str, header: tuple[str, ...], columns: Columns | None
) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    while True:
        place = f"{path}, line {above + reader.line_num + 1}"
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error as error:
            raise InputError(f"{place}: a quote is out of place ({error}). {_QUOTE}") from error
        row = tuple(cell.strip() for cell in cells)
        if not any(cell.strip("-:=") for cell in row) or row == header:
            continue
        if row[0].startswith(("# ", "```")) and _is_comment(row, header, columns):
            continue
        if not columns and separator == "\t" and any("\t" in cell and "\n" in cell for cell in row):
            raise InputError(f"{place}: a quote runs on over later rows. {_QUOTE}")
        named = dict(zip_longest(header, row[: len(header)], fillvalue=""))
        if any(row[len(header) :]):
            raise InputError(f"{place} has {len(row)} cells, and the header has {len(header)}. {_QUOTE}")
        if separator == "," and columns and _cut(named, columns):
            raise InputError(f"{place}: the question seems to run on into the answer. {_QUOTE}")
        yield Record(place, dict(named), typed=False)


def _is_comment(row: tuple[str, ...], header: tuple[str, ...], columns: Columns | None) -> bool:
    """A question or a caption may start as one does: "# of dogs?"."""
    return not any(row[1:]) or bool(columns and header[0] not in (columns.question, *columns.captions))


def _cut(row: dict[str, str], columns: Columns) -> bool:
    """Whether a comma has pushed the end of the question into the answer's column."""
    answer = row[columns.answers[0]] if columns.answers else ""
    return len(answer) > 1 and answer.endswith("?") and not re.search(r"[?.:]", row.get(columns.question, "?"))
