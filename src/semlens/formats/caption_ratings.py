"""People's judgements of captions: ratings of one, or which of two is better."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from semlens.core import InputError
from semlens.formats.candidates import Candidates, captions_in, id_in, one_caption
from semlens.formats.caption_records import caption_records, lacking
from semlens.formats.cells import as_text, reading, unpacked
from semlens.formats.records import Record


@dataclass
class Judgements:
    """Either each item has `ratings`, or the items come in pairs, each with the better one first and a category.

    `columns` holds scores that the file brought, by item.
    """

    items: Candidates = field(default_factory=Candidates)
    ratings: list[list[float]] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    columns: dict[str, list[float]] = field(default_factory=dict)


def read_judgements(path: Path, columns: list[str]) -> Judgements:
    found = Judgements(columns={name: [] for name in columns})
    for record, roles in caption_records(path, "candidate,references"):
        place, rated = record.place, [name for name in roles.ratings if name not in columns]
        if not (roles.references and (roles.pair or (roles.candidate and rated))):
            raise InputError(f"{place}: {lacking('candidate,references,ratings', tuple(record.cells))}")
        if len({re.sub(r"[\W\d_]", "", name.lower()) for name in rated}) > 1:
            raise InputError(f"{place}: both {rated[0]!r} and {rated[-1]!r} could be the ratings. Rename one.")
        if roles.pair:
            captions = captions_in(record, roles.pair)
            if len(captions) != 2 or (best := _numbers(record, roles.preferred)) not in ([0], [1]):
                raise InputError(f"{place}: a pair needs two captions, and 0 or 1 as the place of the better one.")
            order = [1, 0] if best[0] else [0, 1]
            with reading(place):
                found.categories.append(as_text(record.cells.get(roles.category)))
        else:
            captions, order = [one_caption(record.cells[roles.candidate], place)], [0]
            found.ratings.append([number for column in rated for number in _numbers(record, column)])
            if not found.ratings[-1]:
                raise InputError(f"{place} has no rating. Give one, or remove the record.")
        if found.ratings and found.categories:
            raise InputError(f"{place}: the file mixes ratings and pairs. Give each kind a file.")
        for index in order:
            found.items.add(place, id_in(record, roles), captions[index], captions_in(record, roles.references))
        for name, scores in found.columns.items():
            if len(given := _numbers(record, name)) != len(order):
                raise InputError(f"{place}: {name!r} needs a score for each caption, and has {len(given)}.")
            scores += (given[index] for index in order)
    if not found.items.ids:
        raise InputError(f"{path} has no captions. Check the file.")
    return found


def _numbers(record: Record, column: str) -> list[float]:
    cell = unpacked(record.cells.get(column))
    given = [value for value in (cell if isinstance(cell, list) else [cell]) if value not in (None, "")]
    decimal_comma = "," if column.lower().endswith("s") else "."  # Under "ratings", "3,4" may be two.
    try:
        numbers = [float(str(value).replace(",", decimal_comma)) for value in given]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{record.place}: {column!r} is {cell!r:.60}. Give a number, or a list of them.")
    return numbers
