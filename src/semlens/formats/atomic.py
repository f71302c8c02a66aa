"""ATOMIC's knowledge of events: ATOMIC 2020's triples, or the first release's table with a list in each cell."""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from semlens.core import InputError
from semlens.formats.columns import plain_names
from semlens.formats.table import Layout, open_table
from semlens.formats.text import read_head
from semlens.formats.triples import read_triples

KINDS = {"xintent": "intention", "xeffect": "effect", "xattr": "attribute"}
# By kind, and then by event.
type Inferences = dict[str, dict[str, list[str]]]


_WIDE = Layout(
    lambda header: 2 * ("event" in (names := dict(plain_names(header))) and not KINDS.keys().isdisjoint(names)),
    lambda header: "there is no event column. Name the columns event, xIntent, xEffect and xAttr.",
    "event,xIntent,xEffect,xAttr",
)


def read_atomic(*paths: Path) -> Inferences:
    """The intentions, effects and attributes of each event's doer, less those that are "none"."""
    found: Inferences = {kind: {} for kind in KINDS.values()}
    for path in paths:
        wide = _is_wide(path)
        rows = _wide(path) if wide else (row[:3] for row in read_triples(path, skip_incomplete=True) if row[3] > 0)
        useful = False
        for event, relation, tail in (map(_plain, row) for row in rows):
            if (kind := KINDS.get(relation.lower())) and tail.lower() not in ("none", ""):
                found[kind].setdefault(event, []).append(tail)
                useful = True
        if not useful:
            raise InputError(
                f"{path} has no xIntent, xEffect or xAttr. Write an event, one of those and a phrase a line."
            )
    return found


def _is_wide(path: Path) -> bool:
    lines = read_head(path).decode(errors="replace").splitlines()[:5]
    return any(_WIDE.fit(tuple(re.split(r"[,;\t|]", line))) for line in lines if not line.startswith("{"))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\u2019", "'").strip(" .")


def _wide(path: Path) -> Iterator[tuple[str, str, str]]:
    for record in open_table(path, _WIDE)[1]:
        cells = {name: str(cell) for name, cell in record.plain.items()}
        try:
            for relation in KINDS.keys() & cells.keys():
                listed = cells[relation].startswith("[")
                tails = json.loads(cells[relation]) if listed else [cells[relation]]
                yield from ((cells["event"], relation, str(tail)) for tail in tails)
        except (ValueError, KeyError, RecursionError) as error:
            raise InputError(f'{record.place} needs an event, and lists such as ["to rest"]: {error}.') from error
