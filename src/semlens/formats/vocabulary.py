"""The user's list of things to ask about."""

import csv
import os
import re
from collections.abc import Iterable
from pathlib import Path

from semlens.core import InputError
from semlens.formats.text import read_text

Vocabulary = str | os.PathLike[str] | Iterable[str]

MAX_NAMES = 10_000
MAX_NAME_LENGTH = 80
_HEADER = r"(?:(?:class|label|object|category)[ _]?)?names?|class(?:es)?|objects?|categor(?:y|ies)|vocabulary|nouns?"
# Outside a spreadsheet, these may well be things to ask about.
_SPREADSHEET_HEADER = rf"{_HEADER}|labels?|items?|things?"
_BULLET = re.compile(r"^(?:[-*•]|\d+[.):])\s+")


def read_vocabulary(source: Vocabulary) -> list[str]:
    """Names from a list, from a file with one on each line, or from text such as "valve, pipe, rust"."""
    if not isinstance(source, str | os.PathLike):
        place, names = "The vocabulary", [name.strip() for name in source if name.strip()]
    elif isinstance(source, str) and not _names_a_file(source):
        place, names = "--vocabulary", _names("--vocabulary", source)
    else:
        place, names = str(source), _names(str(source), read_text(Path(source), 2**20))
    if not 1 <= len(names) <= MAX_NAMES:
        raise InputError(f"{place} has {len(names):,} names. Give 1 to {MAX_NAMES:,}, such as 'valve, pipe, rust'.")
    for name in names:
        if len(name) > MAX_NAME_LENGTH or re.search(r"[\x00-\x1f]|\?$", name) or not any(map(str.isalpha, name)):
            raise InputError(f"{place}: {name[:90]!r} is not the name of a thing. List short nouns, such as 'valve'.")
    return names


def _names_a_file(text: str) -> bool:
    looks_like_a_path = "," not in text and re.search(r"[/\\]|\.\w{1,5}$", text) is not None
    return looks_like_a_path or os.path.isfile(text)  # noqa: PTH113 (Path.is_file raises on long text)


def _names(place: str, text: str) -> list[str]:
    lines = [re.sub(r"[;\t|]", ",", line) for line in text.splitlines(True) if not re.match(r"\s*(?:#|sep=)", line)]
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, skipinitialspace=True)]
    except csv.Error as error:
        raise InputError(f"{place}: {error}. Put one name on each line.") from error
    rows = [row for row in rows if any(row) and not row[0].endswith(":")]

    header = _SPREADSHEET_HEADER if place.lower().endswith((".csv", ".tsv")) else _HEADER
    for index, row in enumerate(rows[:5]):  # Whatever stands above a header is a title.
        columns = [column for column, cell in enumerate(row) if re.fullmatch(header, cell, re.I)]
        if len(columns) == 1 and (len(rows) > 1 or len(row) == 1):
            rows = [below[columns[0] : columns[0] + 1] if len(row) > 1 else below for below in rows[index + 1 :]]
            break
    rows = [[cell for cell in row if cell] for row in rows]
    if len(rows) > 1 and (wide := next((row for row in rows if len(row) > 1), None)):
        raise InputError(
            f"{place}: the line {', '.join(wide)[:90]!r} has several columns. "
            "Put one name on each line, or give one column the header 'name'."
        )
    return [_BULLET.sub("", name) for row in rows for name in row]
