"""The lists and tables of `data/questioning.toml`."""

from functools import cache
from typing import Any

from semlens.language.data_files import toml


def section(name: str) -> dict[str, Any]:
    return dict(toml("questioning")[name])


def names(text: str) -> tuple[str, ...]:
    return tuple(name.replace("_", " ") for name in text.split())


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(names(section("lists")[name]))


@cache
def rows(name: str) -> dict[str, tuple[str, ...]]:
    return {key: names(text) for key, text in section(name).items()}


@cache
def heading(name: str) -> dict[str, str]:
    """The key under which a table lists each of its words."""
    return {word: key for key, words in rows(name).items() for word in words}


@cache
def palettes() -> dict[str, dict[str, int]]:
    """The things whose colour is asked, with how usual each colour is."""
    return {kind: weights for kinds, weights in section("palettes").items() for kind in names(kinds)}


@cache
def are_alike(colour: str, other: str) -> bool:
    return colour == other or any({colour, other} <= set(names(line)) for line in section("shades")["lines"])


@cache
def are_apart(setting: str, other: str) -> bool:
    """Whether no picture is taken in both settings.

    >>> are_apart("kitchen", "beach"), are_apart("kitchen", "lounge")
    (True, False)
    """
    places, both = section("places"), {setting, other}
    crossing = both & set(names(places["indoors"])) and both & set(names(places["outdoors"]))
    return len(both) == 2 and bool(crossing or any(both <= set(names(line)) for line in places["apart"]))
