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
_HEADERS = re.compile(r"(?:(?:class|label|object|category)[ _]?)?names?|class(?:es)?|labels|objects?|categor(?:y|ies)|"
                      r"vocabulary|nouns?|things?|items?|sep=.?", re.I)  # fmt: skip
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
        if len(name) > MAX_NAME_LENGTH or name.endswith("?") or not any(map(str.isalpha, name)):
            raise InputError(f"{place}: {name[:90]!r} is not the name of a thing. List short nouns, such as 'valve'.")
    return names


def _names_a_file(text: str) -> bool:
    return ("," not in text and bool(re.search(r"[/\\]|\.\w{1,5}$", text))) or os.path.isfile(text)  # noqa: PTH113


def _names(place: str, text: str) -> list[str]:
    if "\0" in text:
        raise InputError(f"{place} is not UTF-8 text. Save it as UTF-8.")
    lines = [re.sub(r"[;\t]", ",", line) for line in text.splitlines() if not line.lstrip().startswith("#")]
    try:
        rows = [[cell.strip() for cell in row if cell.strip()] for row in csv.reader(lines, skipinitialspace=True)]
    except csv.Error as error:
        raise InputError(f"{place}: {error}. Put one name on each line.") from error
    rows = [row for row in rows if row and not row[0].endswith(":")]
    # Whatever stands above a header is a title.
    headers = [index for index, row in enumerate(rows[:5]) if len(row) == 1 and _HEADERS.fullmatch(row[0])]
    rows = rows[headers[-1] + 1 :] if headers and len(rows) > headers[-1] + 1 else rows
    if len(rows) > 1 and (wide := next((row for row in rows if len(row) > 1), None)):
        raise InputError(f"{place}: the line {', '.join(wide)[:90]!r} has several columns. Put one name on each line.")
    return [_BULLET.sub("", name) for row in rows for name in row]
