"""The lists of `data/describing.toml`."""

from functools import cache
from typing import Any

from semlens.language import noun
from semlens.language.data_files import toml


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(_names(_data()[name]))


@cache
def places() -> dict[str, str]:
    """Each place's name, and the phrase that puts something there."""
    return {
        name.removeprefix("the "): f"{preposition} {name if name.startswith('the ') else noun(name).indefinite}"
        for preposition, names in _data()["places"].items()
        for name in _names(names)
    }


@cache
def loosely() -> dict[str, list[str]]:
    return {word: _names(names) for word, names in _data()["loosely"].items()}


def _data() -> dict[str, Any]:
    return toml("describing", "semlens.reasoning.describing")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
