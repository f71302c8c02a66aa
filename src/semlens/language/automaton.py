"""Weighted regular expressions over word classes. A match costs the sum of its numbers and its words' costs.

A pattern is a sequence of classes (`NOUN`), other patterns' names (`phrase`) and costs (`1.5`), with `|`,
brackets, `?` and `*` as usual. It runs as Antimirov's automaton, in which a state is what is left to match. Only the
states that some sentence reaches are built.
"""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import inf

# The classes that one word may have, each with its cost.
Tags = Mapping[str, float]

# A reading this far behind the best one at the same word never wins.
_BEAM = 9.0


@dataclass(frozen=True, eq=False)
class _Choice:
    options: tuple[_Terms, ...]
    repeats: bool = False


type _Terms = tuple[str | float | _Choice, ...]


class _State:
    def __init__(self, terms: _Terms, automaton: Automaton) -> None:
        self._terms, self._automaton = terms, automaton

    @cached_property
    def moves(self) -> tuple[dict[str, dict[_State, float]], float]:
        """Where each class leads and at what cost, and the cost of stopping here."""
        arcs, least, waiting = dict[str, dict[_State, float]](), dict[_Terms, float](), [(self._terms, 0.0)]
        while waiting:
            terms, cost = waiting.pop()
            if cost >= least.get(terms, inf):
                continue
            least[terms], rest = cost, terms[1:]
            match terms[:1]:
                case [float(price)]:
                    waiting.append((rest, cost + price))
                case [_Choice(options, repeats)]:
                    waiting += ((option + (terms if repeats else rest), cost) for option in options)
                    waiting += [(rest, cost)] * repeats
                case [str(name)] if name.islower():
                    waiting.append(((self._automaton.named(name), *rest), cost))
                case [str(tag)]:
                    arcs.setdefault(tag, {})[self._automaton.state(rest)] = cost
        return arcs, least.get((), inf)


class Automaton:
    """
    >>> phrase = Automaton("THE (ADJECTIVE 0.5)* head", {"head": "NOUN"})
    >>> phrase.ends([{"THE": 0}, {"ADJECTIVE": 0.25, "NOUN": 2}, {"NOUN": 0}])
    {2: 2.0, 3: 0.75}
    """

    def __init__(self, pattern: str, patterns: Mapping[str, str]) -> None:
        self._patterns, self._states = patterns, dict[_Terms, _State]()
        self._start = self.state((_parsed(pattern),))

    def named(self, name: str) -> _Choice:
        return _parsed(self._patterns[name])

    def state(self, terms: _Terms) -> _State:
        return self._states.setdefault(terms, _State(terms, self))

    def ends(self, words: Sequence[Tags], start: int = 0) -> dict[int, float]:
        """Every `end` for which `words[start:end]` matches, with the least cost of that."""
        found, active, end = {}, {self._start: 0.0}, start
        while active:
            tags = words[end].items() if end < len(words) else ()
            limit, best, following = min(active.values()) + _BEAM, inf, dict[_State, float]()
            for state, cost in active.items():
                if cost > limit:
                    continue
                arcs, stop = state.moves
                if cost + stop < best:
                    best = cost + stop
                for tag, price in tags:
                    if tag in arcs:
                        for target, step in arcs[tag].items():
                            if (total := cost + price + step) < following.get(target, inf):
                                following[target] = total
            if best < inf:
                found[end] = best
            active, end = following, end + 1
        return found

    def cost(self, words: Sequence[Tags], start: int = 0) -> float:
        """The cost of matching from `start` to the last word; infinite if that cannot be done."""
        return self.ends(words, start).get(len(words), inf)


@cache
def _parsed(pattern: str) -> _Choice:
    return _choice(deque(re.findall(r"[\w.]+|\S", pattern)))


def _choice(symbols: deque[str]) -> _Choice:
    """Read alternatives up to a closing bracket or the end."""
    options: list[_Terms] = [()]
    while symbols and (symbol := symbols.popleft()) != ")":
        if symbol == "|":
            options.append(())
        elif symbol in "?*":
            last = options[-1][-1:]
            options[-1] = (*options[-1][:-1], _Choice((last,), True) if symbol == "*" else _Choice((last, ())))
        else:
            options[-1] += (_choice(symbols) if symbol == "(" else float(symbol) if symbol[0].isdigit() else symbol,)
    return _Choice(tuple(options))
