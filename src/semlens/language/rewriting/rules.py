"""The transformations by name, each with the words that it cannot do without. Most sentences then need no tagging."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from semlens.core import InputError
from semlens.language.rewriting.claims import Reading
from semlens.language.rewriting.comparatives import comparative_antonym, comparative_synonym
from semlens.language.rewriting.counts import number_inverting, number_preserving, numeral_values
from semlens.language.rewriting.denials import negation
from semlens.language.rewriting.inflection import conjugated
from semlens.language.rewriting.nouns import listed_nouns, noun_antonym, noun_synonym
from semlens.language.rewriting.paraphrases import paraphrase
from semlens.language.rewriting.pronouns import pronoun_inverting, pronoun_preserving
from semlens.language.rewriting.roles import subject_object_swap
from semlens.language.rewriting.sentences import Edit
from semlens.language.rewriting.verbs import verb_antonym, verb_synonym
from semlens.language.rewriting.vocabulary import among, table

_BOUNDS = ("least", "most", "than", "same")
_EXACT = ("exactly", "only", "just", "total")


class Rule(NamedTuple):
    """A sentence with none of the `triggers` gets no edit. A rule that has none is always tried."""

    name: str
    edits: Callable[[Reading], Iterator[Edit]]
    triggers: frozenset[str]


def _verbs(bases: Iterable[str]) -> list[str]:
    """With the doubled letter of "travelling" too."""
    forms = ([base, conjugated(base, "VS"), conjugated(base, "VG"), f"{base}{base[-1]}ing"] for base in bases)
    return list(chain.from_iterable(forms))


def _verbs_of(name: str) -> list[str]:
    return _verbs(base for verbs in table(name).values() for base in verbs)


def _counting() -> list[str]:
    """A bare "one" is no count that can be edited, and is in most sentences about a pair of images."""
    return [*(word for word, value in numeral_values().items() if value > 1), *_BOUNDS, *_EXACT]


_TRIGGERS: dict[Callable[[Reading], Iterator[Edit]], Callable[[], Iterable[str]]] = {
    noun_antonym: lambda: [*listed_nouns("noun_antonyms"), *table("side_antonyms")],
    verb_antonym: lambda: [*_verbs_of("verb_antonyms"), *table("participle_antonyms")],
    comparative_antonym: lambda: _BOUNDS,
    number_inverting: _counting,
    pronoun_inverting: tuple,
    subject_object_swap: lambda: [
        *_verbs(among("asymmetric_verbs")),
        *(preposition.split()[0] for preposition in among("asymmetric")),
    ],
    negation: tuple,
    noun_synonym: lambda: listed_nouns("noun_synonyms"),
    verb_synonym: lambda: [*_verbs_of("verb_synonyms"), *table("participle_synonyms")],
    comparative_synonym: lambda: [*_BOUNDS, *table("comparative_synonyms")],
    number_preserving: _counting,
    pronoun_preserving: tuple,
    paraphrase: tuple,
}
TRANSFORMATIONS = tuple(edits.__name__ for edits in _TRIGGERS)


@lru_cache(maxsize=256)
def named_rules(names: str | tuple[str, ...]) -> tuple[Rule, ...]:
    """In the order of `TRANSFORMATIONS`. One string may list several, with commas."""
    asked = [str(name).strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    for name in asked or [""]:
        if name not in TRANSFORMATIONS:
            raise InputError(f"There is no transformation {name!r}. Choose from: {', '.join(TRANSFORMATIONS)}.")
    chosen = (edits for edits in _TRIGGERS if edits.__name__ in asked)
    return tuple(Rule(edits.__name__, edits, frozenset(_TRIGGERS[edits]())) for edits in chosen)
