"""Which names point at one thing, and which may be taken for each other. The facts are in `data/naming.toml`."""

from dataclasses import dataclass
from functools import cache, lru_cache

from semlens.knowledge.everyday import everyday
from semlens.language import Noun, lexicon, noun
from semlens.language.data_files import toml
from semlens.language.nouns import noun_list


@dataclass(frozen=True)
class Naming:
    """The data file says what each field means."""

    distinct: set[Noun]
    numerous: set[Noun]
    broad: set[Noun]
    worn: set[Noun]
    male: set[Noun]
    female: set[Noun]
    confused: list[set[Noun]]
    peers: list[set[Noun]]
    part_of: dict[Noun, set[Noun]]
    colours: dict[str, list[str]]
    opposites: dict[str, str]


@cache
def naming() -> Naming:
    data = toml("naming", "semlens.knowledge")

    def nouns(names: str) -> set[Noun]:
        return set(noun_list(names))

    return Naming(
        **{key: nouns(data[key]) for key in ("distinct", "numerous", "broad", "worn", "male", "female")},
        confused=list(map(nouns, data["confused"])),
        peers=list(map(nouns, data["peers"])),
        part_of={noun(part): nouns(wholes) for part, wholes in data["part_of"].items()},
        colours={colour: near.split(", ") for colour, near in data["colours"].items()},
        opposites=data["opposites"],
    )


@lru_cache(maxsize=1 << 14)
def category(name: Noun) -> Noun:
    """As "dog" for "puppy", and "person" for anyone."""
    fields = [lexicon().fields[sense] for sense in lexicon().senses(name.lemma)]
    # A toaster and a planter are first of all people.
    someone = fields[:1] == ["person"] and set(fields) <= {"person", "animal"}
    someone = someone and name not in noun_list(toml("kinds", __package__)["not_kinds"]["person"])
    return everyday().category.get(name) or (noun("person") if someone else name)


def is_person(name: Noun) -> bool:
    return category(name).lemma == "person"


def is_distinct(name: Noun) -> bool:
    """Whether it names a whole thing with a clear outline, as opposed to a part, stuff or scenery."""
    facts = naming()
    listed = any(kind in facts.distinct or kind in facts.numerous for kind in (name, category(name)))
    beast = lexicon().words["animal"][0] in _ancestry(name)
    return name not in facts.broad and (listed or beast or is_person(name))


@lru_cache(maxsize=1 << 17)
def confusable(first: Noun, second: Noun) -> bool:
    """Whether the first name could be meant for a thing that is labelled with the second."""
    facts, both = naming(), {first, second}
    if both & facts.male and both & facts.female:
        return False
    kinds = {category(first), category(second)}
    if len(kinds) == 1 or second in facts.part_of.get(first, ()):
        return True
    if any(kinds <= line or both <= line for line in facts.confused):
        return True
    return any(_ancestry(a).intersection(_sense(b)) for a, b in ((first, second), (second, first)))


def are_peers(first: Noun, second: Noun) -> bool:
    """Whether the names say nothing of which thing is higher in a picture, or nearer."""
    kinds = {category(first), category(second)}
    return len(kinds) == 1 or any(kinds <= line for line in naming().peers)


def _sense(name: Noun) -> list[int]:
    """Its commonest sense, if it has one."""
    known = lexicon()
    return [sense for sense in known.senses(name.lemma) if is_person(name) or known.fields[sense] != "person"][:1]


@lru_cache(maxsize=1 << 14)
def _ancestry(name: Noun) -> set[int]:
    return set().union(*map(lexicon().ancestry, _sense(name)))
