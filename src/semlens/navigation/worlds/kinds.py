"""The kinds of thing indoors: their names, numbers and colours."""

import colorsys
import re
import zlib
from collections.abc import Iterable
from functools import cache

from semlens.core import InputError
from semlens.language.data_files import toml

_TABLES = toml("kinds", "semlens.navigation")
KNOWN: tuple[str, ...] = tuple(_TABLES["names"])
# These are never goals, and the first four are no things at all.
FIXTURES = KNOWN[:6]
SHAPES: dict[str, str] = {kind: shape for shape, kinds in _TABLES["shapes"].items() for kind in kinds}
MAX_KINDS = 256
_COLOURS = {kind: bytes.fromhex(colour[1:]) for colour, kinds in _TABLES["colours"].items() for kind in kinds}
_SPELLINGS = {name.replace(" ", ""): name for name in KNOWN}


@cache
def kind_name(text: str) -> str:
    """
    >>> [kind_name(text) for text in ("TVStand", "ArmChair", "fire_extinguisher", "KEYCHAIN")]
    ['tv stand', 'armchair', 'fire extinguisher', 'key chain']
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text.encode(errors="replace").decode()).lower().split()
    return _SPELLINGS.get("".join(words), " ".join(words))


def numbered(kinds: Iterable[str]) -> tuple[str, ...]:
    """The known kinds, then any others."""
    names = (*KNOWN, *sorted(set(kinds).difference(KNOWN)))
    if len(names) > MAX_KINDS:
        own, room = len(names) - len(KNOWN), MAX_KINDS - len(KNOWN)
        raise InputError(f"There are {own} kinds of thing beyond the known ones, over the limit of {room}. Merge some.")
    return names


@cache
def colour(kind: str) -> tuple[int, ...]:
    hue = zlib.crc32(kind.encode()) / 2**32
    return tuple(_COLOURS.get(kind) or (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.65, 0.95)))
