"""Candidate captions with their references: from one file, from two that share ids, or from parallel text."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from numbers import Number
from pathlib import Path

from semlens.core import InputError
from semlens.formats.caption_records import Roles, caption_records, is_keyed_text, lacking
from semlens.formats.cells import as_text, reading, unpacked, untyped
from semlens.formats.listing import MAX_QUESTION_LENGTH, check_length
from semlens.formats.records import Record
from semlens.formats.sources import syntax_of
from semlens.formats.text import read_lines

MAX_CANDIDATES, MAX_REFERENCES, MAX_PAIRS = 2_000_000, 1_000, 10_000_000
_INNER_KEYS = ("caption", "raw", "sentence", "text")
_LISTED = 10
# How a list starts that JSON, Python or NumPy wrote into a cell.
_LISTS = ("['", '["', '[ "', "[{", "('", "[np.str_(")

_log = logging.getLogger("semlens")


@dataclass
class Candidates:
    """An item with no id of its own has its number, from 1. `named` says that some have one."""

    ids: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    references: list[list[str]] = field(default_factory=list)
    named: bool = False
    _pairs: int = 0

    def add(self, place: str, key: str, candidate: str, references: Iterable[str]) -> None:
        """An empty reference is none."""
        if not 0 < len(kept := list(filter(None, references))) <= MAX_REFERENCES:
            raise InputError(f"{place} has {len(kept):,} references. Give 1 to {MAX_REFERENCES:,}.")
        self._pairs += len(kept)
        if len(self.ids) == MAX_CANDIDATES or self._pairs > MAX_PAIRS:
            raise InputError(f"{place}: over {MAX_CANDIDATES:,} candidates or {MAX_PAIRS:,} references. Split them.")
        self.named |= bool(key)
        self.ids.append(key or str(len(self.ids) + 1))
        self.candidates.append(candidate)
        self.references.append(kept)


def read_candidates(path: Path, references: Sequence[Path] = ()) -> Candidates:
    if not references:
        found = _together(path)
    elif _is_plain_text(path):
        found = _parallel(path, references)
    else:
        found = matched(str(path), _keyed(path), read_references(references), " or ".join(map(str, references)))
    if not found.ids:
        raise InputError(f"{path} has no captions. Check the file.")
    return found


def read_references(paths: Iterable[Path], need_ids: bool = True) -> dict[str, list[str]]:
    """By id. Unless those are needed, a list of references that has none is an image of its own."""
    found = defaultdict[str, list[str]](list)
    for path in paths:
        for record, roles in caption_records(path, "id,references"):
            needs_id = need_ids or not roles.references
            if not (columns := roles.references or roles.captions) or (needs_id and not roles.id):
                raise InputError(f"{record.place}: {lacking('id,references', tuple(record.cells))}")
            if not (key := id_in(record, roles)) and needs_id:
                raise InputError(f"{record.place}: {roles.id!r} is empty. Give every row its id, also in merged cells.")
            found[key or record.place] += filter(None, captions_in(record, columns))
    return {key: captions for key, captions in found.items() if captions}


def read_captions(path: Path) -> list[str]:
    """Every caption of a file of references, or of one with a caption a line."""
    if _is_plain_text(path):
        return [
            _text(line, f"{path}, line {number}") for number, line in enumerate(read_lines(path), 1) if line.strip()
        ]
    return [caption for own in read_references([path], need_ids=False).values() for caption in own]


def matched(
    source: str, candidates: Iterable[tuple[str, str]], references: Mapping[str, list[str]], theirs: str
) -> Candidates:
    """An id may have several candidates. References with none are passed over, as COCO's test splits need."""
    found, missing = Candidates(), dict[str, None]()
    for key, candidate in candidates:
        if references.get(key):
            found.add(f"{source}, id {key!r}", key, candidate, references[key])
        else:
            missing[key] = None
    if missing:
        raise InputError(
            f"{source} has ids with no references in {theirs} ({len(missing):,}): {listed(missing)}. The ids there are "
            f"{listed(references, 3) or 'none'}. Use the same ids, or remove those captions."
        )
    if found.ids and (unused := sorted(references.keys() - set(found.ids))):
        _log.warning("Ids with references and no candidate, which are not scored (%d): %s", len(unused), listed(unused))
    return found


def listed(keys: Iterable[object], most: int = _LISTED) -> str:
    given = list(keys)
    return ", ".join(f"{key!r:.80}" for key in given[:most]) + " and more" * (len(given) > most)


def id_in(record: Record, roles: Roles) -> str:
    return untyped(_text(record.cells[roles.id], record.place)) if roles.id else ""


def captions_in(record: Record, columns: Iterable[str]) -> list[str]:
    return [text for column in columns for text in all_captions(record.cells[column], record.place)]


def one_caption(cell: object, place: str) -> str:
    if isinstance(cell, str) and not cell.startswith(_LISTS):
        return _text(cell, place)
    if len(found := all_captions(cell, place)) > 1:
        raise InputError(f"{place} has {len(found)} candidates. Give each one a record of its own.")
    return "".join(found)


def all_captions(cell: object, place: str) -> list[str]:
    """A caption, a list of them, or objects that hold them."""
    if isinstance(cell, str) and (cell.startswith(_LISTS) or cell == "[]"):
        if not isinstance(value := unpacked(re.sub(r"(?s)^\((.*)\)$", r"[\1]", cell)), list):
            raise InputError(f"{place}: the list {cell[:40]!r}... is malformed. Write it as JSON, or in columns.")
        cell = value
    several = type(cell) is list or (isinstance(cell, Iterable) and not isinstance(cell, str | bytes | dict))
    return [_text(item, place) for item in (cell if several else [cell])]  # type: ignore[attr-defined]


def _text(value: object, place: str) -> str:
    if type(value) is str and value.isascii() and len(value) <= MAX_QUESTION_LENGTH:
        return value.strip()
    while isinstance(value, dict):
        value = next((value[key] for key in _INNER_KEYS if key in value), [value])
    if type(value).__name__ == "NAType":  # pandas's missing value.
        return ""
    if not (value is None or isinstance(value, str | Number)):
        raise InputError(f"{place}: {value!r:.60} is not text. Give one piece of text there.")
    with reading(place):
        text = as_text(value)
    check_length(text, place)
    return text


def _is_plain_text(path: Path) -> bool:
    named = {".csv", ".tsv", ".json", ".jsonl"} & set(map(str.lower, path.suffixes))
    return not named and syntax_of(path) == "table" and not is_keyed_text(path)


def _together(path: Path) -> Candidates:
    """Rows with one id and one candidate, and a reference each, are one item."""
    found, places = Candidates(), dict[tuple[str, str], int]()
    for record, roles in caption_records(path, "candidate,references"):
        if not (roles.candidate and roles.references):
            raise InputError(f"{record.place}: {lacking('candidate,references', tuple(record.cells))}")
        key, candidate = id_in(record, roles), one_caption(record.cells[roles.candidate], record.place)
        references = captions_in(record, roles.references)
        place = places.setdefault((key, candidate), len(found.ids)) if key and len(references) == 1 else len(found.ids)
        if place < len(found.ids) and references != found.references[place]:
            found.references[place] += filter(None, references)
        else:
            found.add(record.place, key, candidate, references)
    return found


def _keyed(path: Path) -> Iterator[tuple[str, str]]:
    column = ""
    for record, roles in caption_records(path, "id,caption"):
        if roles.candidate != (column := column or roles.candidate):
            raise InputError(f"{record.place} has no {column!r}, as the others do. Give it one, or an empty one.")
        if not (roles.id and roles.candidate):
            raise InputError(f"{record.place}: {lacking('image_id,caption', tuple(record.cells))}")
        yield id_in(record, roles), one_caption(record.cells[roles.candidate], record.place)


def _parallel(path: Path, references: Sequence[Path]) -> Candidates:
    if keyed := next((other for other in references if not _is_plain_text(other)), None):
        raise InputError(f"{path} has a caption a line, and so no ids to find in {keyed}. Give both files one form.")
    files, found = [(each, list(read_lines(each))) for each in (path, *references)], Candidates()
    for each, lines in files:
        if lines and all("\t" in line.strip() for line in islice(lines, 20)):
            raise InputError(f"{each} has a tab in every line. If it is a table, start it with image_id and caption.")
    rows = list(zip_longest(*(lines for _, lines in files), fillvalue=""))
    while rows and not "".join(rows[-1]).strip():
        rows.pop()
    if any(len(lines) < len(rows) for _, lines in files):
        counts = ", ".join(f"{each} has {len(lines):,}" for each, lines in files)
        raise InputError(f"The files differ in their lines: {counts}. Leave a line empty where a caption is missing.")
    for number, row in enumerate(rows, 1):
        if "".join(row).strip():
            place = f"{path}, line {number}"
            found.add(place, str(number), _text(row[0], place), all_captions(row[1:], place))
    found.named = False
    return found
