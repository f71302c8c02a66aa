"""Weighted triples: ConceptNet's dump, and any table of a head, a relation, a tail and perhaps a weight."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.formats.atoms import NUMBER
from semlens.formats.cells import as_text, reading
from semlens.formats.columns import plain_names
from semlens.formats.json_records import open_json
from semlens.formats.parquet import parquet_records
from semlens.formats.text import read_head, read_lines, read_text

type Triple = tuple[str, str, str, float]

# What ConceptNet 4 and 5 call their relations, less the denied forms that start with "Not".
RELATIONS = """
Antonym AtLocation CapableOf Causes CausesDesire ConceptuallyRelatedTo CreatedBy DefinedAs DerivedFrom DesireOf Desires
DistinctFrom Entails EtymologicallyDerivedFrom EtymologicallyRelatedTo FormOf HasA HasContext HasFirstSubevent
HasLastSubevent HasPrerequisite HasProperty HasSubevent InheritsFrom InstanceOf IsA LocatedNear MadeOf MannerOf
MotivatedByGoal ObstructedBy PartOf ReceivesAction RelatedTo SimilarSize SimilarTo SymbolOf Synonym UsedFor
""".split()  # noqa: SIM905

_HEADERS = (
    "head|subject|subj|start|source|from|s|h|node1|entity1|concept1|word1",
    "relation|relationship|predicate|pred|rel|property|label|edge|verb|type|p|r",
    "tail|object|obj|end|target|to|o|t|node2|entity2|concept2|word2",
    "weight|weights|count|counts|score|confidence|frequency|freq|strength|value|w",
)
_KNOWN_RELATION = re.compile(rf"/r/.*|(?:not)?(?:{'|'.join(RELATIONS)})", re.I)
_DUMP_WEIGHT = re.compile(r'"weight": *([-+.\deE]+) *[,}]')
_SAMPLE = 200


def read_triples(path: Path, skip_incomplete: bool = False) -> Iterator[Triple]:
    """Head, relation, tail and weight, as they are written. Of ConceptNet's dump, those between English concepts.

    With `skip_incomplete`, a table's line that has no tail is passed over.
    """
    head = read_head(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith(b"/a/["):
        return _dump(path)
    if head.startswith(b"PAR1"):
        records = parquet_records(path, of_images=False)
    elif head.startswith((b"{", b"[")):
        records = open_json(path, read_text(path), '{"head": ..., "relation": ..., "tail": ...}')[1]
    else:
        return _table(path, skip_incomplete)
    return (_named(record.place, record.cells) for record in records)


def _dump(path: Path) -> Iterator[Triple]:
    for number, line in enumerate(read_lines(path), 1):
        if line.count("\t/c/en/") == 2:
            _, relation, head, tail, *details = line.split("\t")
            if not (details and (weight := _DUMP_WEIGHT.search(details[0]))):
                raise InputError(f"{path}, line {number} has no weight, as each of ConceptNet's has. Is it cut short?")
            yield _triple(f"{path}, line {number}", head, relation, tail, weight[1])


def _named(place: str, cells: dict[str, Any]) -> Triple:
    if not (order := _by_header(tuple(cells))):
        raise InputError(
            f"{place} has {', '.join(map(repr, cells))}. Name the columns head, relation, tail and weight."
        )
    values = list(cells.values())
    weight = [str(values[at]) for at in order[3:] if values[at] is not None]
    with reading(place):
        return _triple(place, *(as_text(values[at]) for at in order[:3]), *weight)


def _table(path: Path, skip_incomplete: bool) -> Iterator[Triple]:
    lines = read_lines(path)
    first = list(islice(lines, _SAMPLE))
    separator = max("\t;,|", key=lambda mark: sum(len(cells) >= 3 for _, cells in _rows(path, first, mark)))
    sample = list(_rows(path, first, separator))
    wide = [(number, cells) for number, cells in sample if len(cells) >= 3]
    # A title may have separators in it, but only one that is of another width is taken for one.
    header = next((row for row in wide[:3] if _by_header(tuple(row[1]))), None)
    if header and any(len(cells) == len(header[1]) for _, cells in wide[: wide.index(header)]):
        header = None
    if not wide:
        raise InputError(
            f"{path} holds no triples. Write a head, a relation, a tail and perhaps a weight on each line."
        )
    start, order = (header[0], _by_header(tuple(header[1]))) if header else (wide[0][0], _by_content(path, wide))
    if header and len(order) == 3:
        below = [cells for number, cells in wide if number > start]
        for place in {*range(len(header[1]))} - {*order}:
            if any(
                cells[place:] and cells[place].startswith("-") and NUMBER.fullmatch(cells[place]) for cells in below
            ):
                raise InputError(f"{path}: is {header[1][place]!r} the weight? Name it weight, or remove it.")
    for number, cells in _rows(path, chain(first, lines), separator):
        if number >= start and not (header and cells == header[1]) and not (skip_incomplete and len(cells) < 3):
            if len(cells) > (len(header[1]) if header else 4):
                raise InputError(f"{path}, line {number} has too many cells. Put one with a separator in quotes.")
            yield _triple(f"{path}, line {number}", *(cells[at] if at < len(cells) else "" for at in order))


def _rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """A line at a time, so that a stray quote cannot swallow the next ones."""
    for number, line in enumerate(lines, 1):
        try:
            quoted = '"' in line and line.count('"') % 2 == 0
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if quoted else None
        except csv.Error as error:
            raise InputError(f"{path}, line {number}: {error}.") from error
        cells = list(map(str.strip, cells or line.split(separator)))
        while cells and not cells[-1]:
            cells.pop()
        if cells and not line.startswith(("# ", "```")):
            yield number, cells


@lru_cache(maxsize=256)
def _by_header(names: tuple[str, ...]) -> list[int]:
    plain = [key for name in names for key, _ in plain_names([name[:99]])]
    found = [next((plain.index(word) for word in pattern.split("|") if word in plain), None) for pattern in _HEADERS]
    if None in found[:3]:
        return []
    return [place for place in found if place is not None]


def _by_content(path: Path, rows: list[tuple[int, list[str]]]) -> list[int]:
    """The relation is in the middle, unless ConceptNet's names stand in another column."""
    known = [sum(bool(_KNOWN_RELATION.fullmatch(cells[at])) for _, cells in rows) for at in range(3)]
    relation = next((at for at in (1, 0, 2) if known[at] > len(rows) / 2), 1)
    if len(rows[0][1]) > 4 or (len(rows[0][1]) == 4 and not NUMBER.fullmatch(rows[0][1][3])):
        raise InputError(f"{path}, line {rows[0][0]}: name the columns head, relation, tail and, if any, weight.")
    if all(re.fullmatch("|".join(_HEADERS), cell, re.I) for cell in rows[0][1]):
        raise InputError(f"{path}, line {rows[0][0]} names no head, relation or tail column. Give all three.")
    head, tail = (at for at in range(3) if at != relation)
    return [head, relation, tail, 3]


def _triple(place: str, head: str, relation: str, tail: str, weight: str = "") -> Triple:
    if not (head and relation and tail):
        raise InputError(f"{place} lacks a head, a relation or a tail. Fill it in, or remove it.")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", weight):
        raise InputError(
            f"{place}: the weight {weight} may have a decimal comma or a thousands one. Write it with neither."
        )
    value = float(weight.replace(",", ".")) if NUMBER.fullmatch(weight) else math.inf if weight else 1.0
    if not abs(value) < 1e30:
        raise InputError(f"{place}: the weight is {weight[:40]!r}. Give a number, below 0 to deny the triple.")
    return head, relation, tail, value
