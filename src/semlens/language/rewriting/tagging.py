"""One state for each word of a statement, by Viterbi's algorithm. `data/rewriting_tagger.toml` has the costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import inf

from semlens.language.data_files import toml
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
    options, opening = _options(word), ""
    if word:
        classes = tags(word)
        opening = word if "N" in classes or "VG" in classes else ""
        if column.word and ("N" in classes or "NS" in classes) and "K" in tagged((column.word, word))[0]:
            options = _options(word, column.word)
    costs, sources = _advanced(column.costs, options)
    return _column(costs, opening), sources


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
    classes = tagged((previous, word) if previous else (word,))[-1]
    costs = {
        state: min([classes[tag] + price - 1.5 * (tag[0] == "K") for tag, price in taken.items() if tag in classes])
        for state, taken in _section("classes").items()
        if not classes.keys().isdisjoint(taken)
    }
    return tuple(costs.items()) or (("ADV", 0.0),)


@cache
def _section(name: str) -> dict[str, dict[str, float]]:
    return {key: _costs(text) for key, text in toml("rewriting_tagger")[name].items()}


def _costs(text: str) -> dict[str, float]:
    costs, items = dict[str, float](), text.split()
    for name, price in zip(items[::2], map(float, items[1::2]), strict=True):
        members = _section("groups")[name] if name.islower() else {name: 0.0}
        costs |= {member: cost + price for member, cost in members.items()}
    return costs
