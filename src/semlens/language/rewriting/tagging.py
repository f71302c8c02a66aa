"""One state for each word of a statement, by Viterbi's algorithm. `data/rewriting_tagger.toml` has the costs."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import inf

from semlens.language.data_files import toml
from semlens.language.words import tagged

_UNLISTED_STEP = 8.0
# A reading this far behind the best one at the same word is dropped.
_BEAM = 5.0


def states(words: Sequence[str]) -> tuple[str, ...]:
    """
    >>> states("a giraffe stands near the parking meters".split())
    ('A', 'N', 'VS', 'PREP', 'DET', 'MOD', 'NS')
    """
    steps = _section("steps")
    paths: list[tuple[float, tuple[str, ...]]] = [(0.0, ("START",))]
    for options in [*map(_options, ("", *words), words), (("END", 0.0),)]:
        following, limit = [], inf
        for state, price in options:
            least, best = inf, paths[0][1]
            for cost, path in paths:
                if (total := cost + steps[path[-1]].get(state, _UNLISTED_STEP)) < least:
                    least, best = total, path
            following.append((least + price, (*best, state)))
            limit = min(limit, least + price + _BEAM)
        paths = [path for path in following if path[0] <= limit]
    return paths[0][1][1:-1]


@lru_cache(maxsize=65536)
def _options(previous: str, word: str) -> tuple[tuple[str, float], ...]:
    """The states that a word may have, with their costs. The second half of a known compound is likelier a noun."""
    if fixed := _section("words").get(word.lower()):
        return tuple(fixed.items())
    classes = tagged((previous, word) if previous else (word,))[-1]
    costs = {
        state: min(
            (classes[tag] + price - 1.5 * (tag[0] == "K") for tag, price in taken.items() if tag in classes),
            default=inf,
        )
        for state, taken in _section("classes").items()
    }
    return tuple((state, cost) for state, cost in costs.items() if cost < inf) or (("ADV", 0.0),)


@cache
def _section(name: str) -> dict[str, dict[str, float]]:
    return {key: _costs(text) for key, text in toml("rewriting_tagger")[name].items()}


def _costs(text: str) -> dict[str, float]:
    costs, items = dict[str, float](), text.split()
    for name, price in zip(items[::2], map(float, items[1::2]), strict=True):
        members = _section("groups")[name] if name.islower() else {name: 0.0}
        costs |= {member: cost + price for member, cost in members.items()}
    return costs
