"""JSON Lines, and JSON lists of records."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from semlens.core import InputError
from semlens.formats.records import Record

_GAP = re.compile(r"(?:[\s,\ufeff]|(?://|#).*)*+")


def open_json(path: Path, text: str, example: str = '{"image": ..., "question": ...}') -> tuple[str, Iterator[Record]]:
    """The kind of file, and its records, decoded one at a time."""
    start = _after_gap(text, 0)
    listed = text.startswith("[", start)
    return "JSON" if listed else "JSON Lines", _records(path, text, start + listed, listed, example)


def _after_gap(text: str, position: int) -> int:
    return gap.end() if (gap := _GAP.match(text, position)) else position


def _records(path: Path, text: str, position: int, listed: bool, example: str) -> Iterator[Record]:
    decoder, number, line, counted = json.JSONDecoder(), 0, 1, 0
    while (position := _after_gap(text, position)) < len(text):
        if listed and text[position] == "]" and _after_gap(text, position + 1) == len(text):
            return
        number, line, counted = number + 1, line + text.count("\n", counted, position), position
        place = f"{path}, record {number}" if listed else f"{path}, line {line}"
        try:
            cells, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place} is not valid JSON: {error}. Correct it.") from error
        if not isinstance(cells, dict):
            raise InputError(f"{place} is not an object. Write each record as {example}.")
        yield Record(place, cells)
    if listed:
        raise InputError(f"{path} is truncated: its list ends after record {number} with no `]`. Save it again.")
