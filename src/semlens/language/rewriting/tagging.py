"""One state for each word of a statement, by Viterbi's algorithm. `data/rewriting_tagger.toml` has the costs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import inf

import msgspec

from semlens.language.data_files import packed, toml
from semlens.language.words import tagged, tags

_UNLISTED_STEP = 8.0
# A reading this far behind the best one at the same word is dropped.
_BEAM = 5.0

_Costs = tuple[tuple[str, float], ...]


@dataclass(frozen=True, slots=True, eq=False)
class _Column:
    """The states still open at a word, and how far each is behind the best. Equal columns are one object.

    `word` is kept only if it may start a compound.
    """

    costs: _Costs
    word: str


class _Compounds(msgspec.Struct):
    compounds: dict[str, int]


def states(words: Sequence[str]) -> tuple[str, ...]:
    """
    >>> states("a giraffe stands near the parking meters".split())
    ('A', 'N', 'VS', 'PREP', 'DET', 'MOD', 'NS')
    """
    column, trail = _column((("START", 0.0),), ""), []
    for word in (*words, ""):
        column, sources = _step(column, word)
        trail.append(sources)
    state = "END"
    return tuple([state := sources[state] for sources in trail[:0:-1]][::-1])


_column = lru_cache(maxsize=65536)(_Column)


@lru_cache(maxsize=65536)
def _step(column: _Column, word: str) -> tuple[_Column, dict[str, str]]:
    """The next column, and the state that best leads to each of its own. An empty word ends the sentence."""
    lower = word.lower()
    compound = column.word and lower[:1] in _compounds()[column.word.lower()]
    costs, sources = _advanced(column.costs, _options(word, column.word) if compound else _options(word))
    return _column(costs, word if lower in _compounds() else ""), sources


@lru_cache(maxsize=65536)
def _advanced(costs: _Costs, options: _Costs) -> tuple[_Costs, dict[str, str]]:
    steps, totals, sources = _section("steps"), {}, {}
    for state, price in options:
        least = inf
        for source, cost in costs:
            if (total := cost + steps[source].get(state, _UNLISTED_STEP)) < least:
                least, sources[state] = total, source
        totals[state] = least + price
    best = min(totals.values())
    return tuple([(state, total - best) for state, total in totals.items() if total <= best + _BEAM]), sources


@lru_cache(maxsize=65536)
def _options(word: str, previous: str = "") -> _Costs:
    """The states that a word may have, with their costs. The second half of a known compound is likelier a noun."""
    if not word:
        return (("END", 0.0),)
    if fixed := _section("words").get(word.lower()):
        return tuple(fixed.items())
    costs: dict[str, float] = {}
    for tag, cost in (tagged((previous, word))[1] if previous else tags(word)).items():
        for state, price in _takers().get(tag, ()):
            costs[state] = min(costs.get(state, inf), cost + price - 1.5 * (tag[0] == "K"))
    return tuple([(state, costs[state]) for state in _section("classes") if state in costs]) or (("ADV", 0.0),)


@cache
def _takers() -> dict[str, list[tuple[str, float]]]:
    """The states that take each class of word, with their prices."""
    takers = defaultdict(list)
    for state, taken in _section("classes").items():
        for tag, price in taken.items():
            takers[tag].append((state, price))
    return dict(takers)


@cache
def _compounds() -> dict[str, set[str]]:
    """For the first half of each known compound, the letters that its second half may start with."""
    initials = defaultdict(set)
    for pair in packed("words", _Compounds).compounds:
        first, _, second = pair.partition(" ")
        initials[first].add(second[:1])
    return dict(initials)


@cache
def _section(name: str) -> dict[str, dict[str, float]]:
    return {key: _costs(text) for key, text in toml("rewriting_tagger")[name].items()}


def _costs(text: str) -> dict[str, float]:
    costs, items = dict[str, float](), text.split()
    for name, price in zip(items[::2], map(float, items[1::2]), strict=True):
        members = _section("groups")[name] if name.islower() else {name: 0.0}
        costs |= {member: cost + price for member, cost in members.items()}
    return costs
