"""The values in a record, as text. Faults are raised as ValueError, with the cause and the fix."""

import ast
import base64
import json
import posixpath
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from semlens.core import InputError

Scalar = str | bool | int | float | None

MAX_NAME_LENGTH = 1_000
_QUOTED = re.compile(r"""('(?:[^'\\]|\\.)*+(?:'|$)|"(?:[^"\\]|\\.)*+(?:"|$))(\s+(?=['"]))?""", re.S)
_DATA_URI = re.compile(r"data:[\w/+.-]*;base64,")
_URL = re.compile(r"[a-z][a-z0-9]+://", re.I)
_CAUSES = {
    UnicodeError: "the text holds half a character. Type it again",
    RecursionError: "lists are nested too deeply. Give text, or one list of texts",
}


@dataclass(slots=True)
class reading:  # A class, since `contextmanager` would add a tenth to the time of each row.
    """Around the reading of one record's values. A fault becomes an `InputError` that names `place`."""

    place: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error and isinstance(error, ValueError | RecursionError) and not isinstance(error, InputError):
            cause = next((text for fault, text in _CAUSES.items() if isinstance(error, fault)), error)
            raise InputError(f"{self.place}: {cause}.") from error


def as_text(cell: object) -> str:
    """Empty for a missing value. No-break spaces, which come with pasted text, become plain ones."""
    return _as_written(cell).replace("\xa0", " ")


def _as_written(cell: object) -> str:
    if isinstance(cell, str):
        if not cell.isascii():
            cell.encode()  # Raises on half a character, which JSON can spell and no result file can hold.
        return cell.rstrip("\0").strip()
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, list | dict | bytes):
        raise ValueError(f"{repr(cell)[:60]} is not text. Give one piece of text there")
    return re.sub(r"\.0+$", "", str(cell)) if isinstance(cell, float | Decimal) else str(cell)


def untyped(text: str) -> str:
    """What `as_text` gives for the boolean or whole number that a spreadsheet saved as `text`."""
    if (lower := text.lower()) in ("true", "false"):
        return as_text(lower == "true")
    return whole[1] if (whole := re.fullmatch(r"(-?\d+)\.0", text)) else text


def unpacked(cell: object) -> object:
    """The list or dictionary that JSON, Python or NumPy wrote as `cell`, or else `cell`."""
    if isinstance(cell, str) and (text := cell.strip())[:1] + text[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            # NumPy leaves out the commas, and Python would join the strings.
            text = _QUOTED.sub(lambda match: match[1] + ("," if match[2] else ""), text)
            with warnings.catch_warnings(action="ignore"):
                return value if isinstance(value := ast.literal_eval(text), list | dict) else cell
    return cell


def as_answers(cell: object, typed: bool) -> tuple[str, ...]:
    value = unpacked(cell)
    # Where a real list could have been written, text such as "[0.1, 0.5]" is one answer.
    if isinstance(value, list) and not (typed and value is not cell and any(isinstance(v, int | float) for v in value)):
        return tuple(filter(None, (as_text(_inner(item)) for item in value)))
    if isinstance(cell, dict) and (inner := _inner(cell)) is not cell:
        return as_answers(inner, typed)
    return (text,) if (text := as_text(cell)) else ()


def _inner(item: object) -> object:
    return next((v for k, v in item.items() if k in ("answer", "text")), item) if isinstance(item, dict) else item


@lru_cache(maxsize=4096)
def as_types(*pairs: tuple[str, str | None]) -> tuple[tuple[str, str], ...]:
    return tuple((name, text) for name, value in pairs if (text := as_text(value)))


def as_attributes(words: Iterable[str]) -> dict[str, float]:
    """In one spelling, or a thing that is "Red" would be taken not to be red."""
    return {word.strip().lower(): 1.0 for word in words}


def as_images(cell: object) -> list[tuple[str, bytes | None]]:
    """The name of each image in a cell, and its bytes if the cell holds them."""
    cell = unpacked(cell)
    if isinstance(cell, list):
        return [image for item in cell for image in as_images(item)]
    if isinstance(cell, dict) and cell.keys() & {"bytes", "path"}:
        name, data = _as_written(cell.get("path")), cell.get("bytes")
        return [(name, found) for _, found in as_images(data)] or as_images(name)
    if isinstance(cell, bytes):
        return [("", cell)] if cell else []
    text = _as_written(cell)
    if (uri := _DATA_URI.match(text)) or (len(text) > 64 and "." not in text):
        with suppress(ValueError):
            encoded = text[uri.end() if uri else 0 :].replace("\n", "").replace("\r", "")
            return [("", base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))]
    if len(text) > MAX_NAME_LENGTH:
        raise ValueError(f"the image {text[:40]!r}... is neither a file name nor base64. Write it again")
    return [(text, None)] if text else []


@lru_cache(maxsize=4096)
def as_file_name(name: str, base: str) -> str:
    """One spelling for each file. `base` is the folder that a relative name starts from."""
    if _URL.match(name):
        raise ValueError(f"the image {name[:90]!r} is a URL, and none is fetched. Save it, and give its file name")
    return posixpath.normpath(posixpath.join(base, name.strip('"').replace("\\", "/")))
