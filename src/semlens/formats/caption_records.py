"""The records of a file of captions to score, and what each of their columns is for."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from semlens.core import InputError
from semlens.formats.cells import reading
from semlens.formats.columns import plain_names
from semlens.formats.json_records import open_json
from semlens.formats.records import Record
from semlens.formats.sources import syntax_of
from semlens.formats.table import Layout, open_table
from semlens.formats.text import read_lines, read_text

# Patterns over names in lower case, with only their letters and digits. The first pattern in use wins.
_PICTURE = "(?:image|img|photo|video|clip)"
_ID = ("cocoid", f"{_PICTURE}id", f"{_PICTURE}(?:name|path|file)?|file(?:name)?", "id|key")
_CANDIDATE = r"(?:candidate|prediction|pred|hypothesis|hyp|generated|predicted|output)(?:caption|text)?"
_REFERENCES = r"(?:reference|ref|gt|groundtruth|gold|target)s?(?:captions?|texts?)?\d*"
_CAPTIONS = r"(?:caption|sentence|text)s?\d*"
_RATINGS = (r"(?:human|expert)?(?:rating|judge?ment)s?\d*|(?:human|expert)(?:scores?)?\d*", "scores?")
# A line of Flickr8k's and Flickr30k's token files.
_NUMBERED = re.compile(r"(\S+)#\d+\t(.*)")
_EXAMPLE = '{"candidate": ..., "references": [...]}'


class Roles(NamedTuple):
    """Names as the file spells them. `captions` are columns that do not say whose captions they hold."""

    id: str
    candidate: str
    references: tuple[str, ...]
    captions: tuple[str, ...]
    ratings: tuple[str, ...]
    pair: tuple[str, ...]
    preferred: str
    category: str


@lru_cache(maxsize=256)
def roles_of(names: tuple[str, ...]) -> Roles:
    """Raises ValueError if it is not clear which column is meant."""
    plain = plain_names(names)

    def every(*patterns: str) -> tuple[str, ...]:
        found = next(filter(None, (tuple(n for key, n in plain if re.fullmatch(p, key)) for p in patterns)), ())
        if len(set(found)) < len(found):
            raise ValueError(f"the columns {', '.join(map(repr, found))} repeat a name. Number them")
        return found

    candidates, references, captions = every(_CANDIDATE), every(_REFERENCES), every(_CAPTIONS)
    if len(candidates) > 1:
        raise ValueError(f"both {candidates[0]!r} and {candidates[1]!r} could be the candidate. Rename one")
    preferred = every("label|preferred")[:1]
    pair = (
        tuple(sorted(every("candidates|candidate[12ab]") or captions, key=str.lower))
        if preferred and references and not candidates
        else ()
    )
    candidate = candidates or (captions if len(captions) == 1 else ())
    return Roles(
        "".join(every(*_ID)[:1]), "".join(candidate), references or (captions if candidates else ()), captions,
        every(*_RATINGS), pair, "".join(preferred), "".join(every("category")[:1]),
    )  # fmt: skip


def caption_records(path: Path, wanted: str) -> Iterator[tuple[Record, Roles]]:
    """`wanted` are the columns that a table must have: "candidate,references", "id,caption" or "id,references"."""
    for record in _records(path, wanted):
        with reading(record.place):
            roles = roles_of(tuple(record.cells))
        yield record, roles


def is_keyed_text(path: Path) -> bool:
    """Whether a text file starts as a table of ids and captions does."""
    first = next(filter(str.strip, read_lines(path)), "")
    names = tuple(dict.fromkeys(re.split(r"[\t,;|]", first.strip())))
    with suppress(ValueError):
        return bool(_NUMBERED.match(first)) or _fit("id,caption", names) == 2 or _fit("id,references", names) == 2
    return True


def lacking(wanted: str, names: tuple[str, ...]) -> str:
    seen = ", ".join(repr(name[:30]) for name in names[:12])
    hint = ", or give --references" * (wanted == "candidate,references")
    return f"the columns are {seen}. Name them {wanted.replace(',', ' and ')}{hint}."


def _records(path: Path, wanted: str) -> Iterator[Record]:
    if (syntax := syntax_of(path)) == "parquet":
        raise InputError(f"{path} is a Parquet file. Save its captions as JSON Lines or CSV.")
    if syntax == "table" and _NUMBERED.match(next(read_lines(path), "")):
        return _numbered(path)
    if syntax == "table":
        return open_table(path, Layout(partial(_fit, wanted), partial(lacking, wanted), wanted))[1]
    text = read_text(path)
    if syntax == "object":
        with suppress(ValueError, RecursionError):  # It may be the first of many lines.
            if isinstance(whole := json.loads(text), dict) and not _is_record(whole):
                return _inside(path, whole)
    return open_json(path, text, _EXAMPLE)[1]


def _numbered(path: Path) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path), 1):
        if match := _NUMBERED.match(line):
            yield Record(f"{path}, line {number}", {"image": match[1], "caption": match[2]})
        elif line.strip():
            raise InputError(f"{path}, line {number} does not start with an image, # and a number. Correct it.")


def _fit(wanted: str, header: tuple[str, ...]) -> int:
    roles = roles_of(header)
    found = {
        "id": roles.id,
        "caption": roles.candidate,
        "candidate": roles.candidate or roles.pair,
        "references": roles.references or (roles.captions if wanted.startswith("id") else ()),
    }
    return sum(bool(found[name]) for name in wanted.split(","))


def _is_record(whole: dict[str, Any]) -> bool:
    return any(re.fullmatch(f"{_CANDIDATE}|{_REFERENCES}|caption", key.lower()) for key in islice(whole, 99))


def _inside(path: Path, whole: dict[str, Any]) -> Iterator[Record]:
    """Of COCO's annotations, Karpathy's images, captions by id, or rated records by category."""
    for key in ("annotations", "images", "results", "data"):
        if isinstance(listed := whole.get(key), list):
            for index, cells in enumerate(listed):
                if not isinstance(cells, dict):
                    raise InputError(f"{path}: `$.{key}[{index}]` is not an object. Correct it.")
                yield Record(f"{path}, `$.{key}[{index}]`", cells)
            return
    for key, value in whole.items():
        if value and isinstance(value, list) and all(isinstance(own, dict) and "references" in own for own in value):
            yield from (Record(f"{path}, `$.{key}[{at}]`", {"category": key} | own) for at, own in enumerate(value))
        elif isinstance(value, dict):
            yield Record(f"{path}, at {key[:40]!r}", {"id": key} | value)
        else:
            yield Record(f"{path}, at {key[:40]!r}", {"id": key, "caption": value})
