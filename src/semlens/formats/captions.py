"""Captions in the cells of a table, and in text files beside images."""

import re
from collections.abc import Iterator
from pathlib import Path

from semlens.formats.cells import as_text, reading, unpacked
from semlens.formats.columns import Columns
from semlens.formats.listing import check_length
from semlens.formats.text import read_text

_INNER_KEYS = ("raw", "caption", "sentence", "text")
_MAX_SIDECAR_BYTES = 2**20
_ASKING = re.compile(
    r"\?|\uff1f|<image>|^\W*(?:wh(?:at|ich|o|ose|ere|en|y)|how|is|are|do|does|can|please|describe|tell|name|count|read|"
    r"list|identify|explain|write|give|provide|generate|answer|find|locate|summari[sz]e|transcribe|classify)\b",
    re.I,
)


def as_captions(cell: object, place: str) -> list[str]:
    """One caption, a list of them, or objects that hold them."""
    with reading(place):
        return list(_flattened(cell, place))


def _flattened(cell: object, place: str) -> Iterator[str]:
    if isinstance(value := unpacked(cell), dict):
        value = next(([value[key]] for key in _INNER_KEYS if key in value), value)
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item, place)
    elif text := " ".join(as_text(value).split()):
        check_length(text, place)
        yield text


def describes(cells: dict[str, object], columns: Columns) -> bool:
    """Whether a record holds captions and no question. A column called `text` may hold either."""
    if not columns.complete:
        return columns.readable
    quiz = columns.answers or columns.options or columns.option_columns or columns.id.lower().startswith("q")
    asks = quiz or not columns.may_be_captions or _ASKING.search(str(cells[columns.question]))
    return bool(columns.captions) and not asks


def sidecar_captions(path: Path) -> tuple[str, ...]:
    """One for each line. Detection labels are kept in such files too, and are mostly numbers."""
    lines = read_text(path, _MAX_SIDECAR_BYTES).splitlines()
    prose = [line for line in lines if sum(map(str.isalpha, line)) > 2 * sum(map(str.isdigit, line))]
    return tuple(dict.fromkeys(as_captions(prose, str(path))))
