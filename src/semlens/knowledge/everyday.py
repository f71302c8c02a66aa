"""The shipped facts about everyday things, from `data/everyday.toml`."""

from dataclasses import dataclass
from functools import cache

from semlens.language import Noun, noun
from semlens.language.data_files import toml
from semlens.language.nouns import noun_list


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

    def category_of(self, name: Noun) -> Noun:
        """As "dog" for "puppy". A name that is listed under none is its own."""
        return self.category.get(name, name)


@cache
def everyday() -> Everyday:
    data = toml("everyday", "semlens.knowledge")

    def table(name: str) -> dict[Noun, set[Noun]]:
        return {noun(key): set(noun_list(names)) for key, names in data[name].items()}

    return Everyday(
        vocabulary=noun_list(data["vocabulary"]),
        conspicuous=noun_list(data["conspicuous"]),
        overlooked=set(noun_list(data["overlooked"])),
        vague=set(noun_list(data["vague"])),
        guessed=set(noun_list(data["guessed"])),
        indoor=set(noun_list(data["indoor"])),
        lookalikes=[set(noun_list(line)) for line in data["lookalikes"]],
        swaps={name: line for line in map(noun_list, data["swaps"]) for name in line},
        accompanies=table("accompanies"),
        mistaken=table("mistaken"),
        category={name: kind for kind, names in table("kinds").items() for name in names},
    )
