"""The shipped facts about everyday things, from `data/everyday.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from semlens.language import Noun, noun


@dataclass(frozen=True)
class Everyday:
    """The data file says what each field means."""

    vocabulary: list[Noun]
    conspicuous: list[Noun]
    overlooked: set[Noun]
    vague: set[Noun]
    guessed: set[Noun]
    indoor: set[Noun]
    lookalikes: list[set[Noun]]
    swaps: dict[Noun, list[Noun]]
    accompanies: dict[Noun, set[Noun]]
    mistaken: dict[Noun, set[Noun]]
    category: dict[Noun, Noun]


@cache
def everyday() -> Everyday:
    data = tomllib.loads(files("semlens.knowledge").joinpath("data/everyday.toml").read_text("utf-8"))

    def nouns(names: str) -> list[Noun]:
        return [noun(name.strip()) for name in names.split(",")]

    def table(name: str) -> dict[Noun, set[Noun]]:
        return {noun(key): set(nouns(names)) for key, names in data[name].items()}

    return Everyday(
        vocabulary=nouns(data["vocabulary"]),
        conspicuous=nouns(data["conspicuous"]),
        overlooked=set(nouns(data["overlooked"])),
        vague=set(nouns(data["vague"])),
        guessed=set(nouns(data["guessed"])),
        indoor=set(nouns(data["indoor"])),
        lookalikes=[set(nouns(line)) for line in data["lookalikes"]],
        swaps={name: line for line in map(nouns, data["swaps"]) for name in line},
        accompanies=table("accompanies"),
        mistaken=table("mistaken"),
        category={name: kind for kind, names in table("kinds").items() for name in names},
    )
