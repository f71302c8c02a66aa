"""Weighted regular expressions over word classes. A match costs the sum of its numbers and its words' costs.

A pattern is a sequence of classes (`NOUN`), other patterns' names (`phrase`) and costs (`1.5`), with `|`,
brackets, `?` and `*` as usual. It is compiled to Glushkov's automaton, in which each class written is a state.
"""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

# The classes that one word may have, each with its cost.
Tags = Mapping[str, float]

_START = 0
# A reading this far behind the best one at the same word never wins.
_BEAM = 9.0


class _Piece(NamedTuple):
    """The cost of matching nothing, and of entering and leaving at each state."""

    empty: float
    first: dict[int, float]
    last: dict[int, float]


class Automaton:
    """
    >>> phrase = Automaton("THE (ADJECTIVE 0.5)* head", {"head": "NOUN"})
    >>> phrase.ends([{"THE": 0}, {"ADJECTIVE": 0.25, "NOUN": 2}, {"NOUN": 0}])
    {2: 2.0, 3: 0.75}
    """

    def __init__(self, pattern: str, patterns: Mapping[str, str]) -> None:
        self._patterns = patterns
        self._classes = [""]
        self._arcs: list[defaultdict[str, dict[int, float]]] = [defaultdict(dict)]
        whole = self._join(_Piece(inf, {}, {_START: 0.0}), self._compile(pattern))
        self._final = whole.last

    def ends(self, words: Sequence[Tags], start: int = 0) -> dict[int, float]:
        """Every `end` for which `words[start:end]` matches, with the least cost of that."""
        arcs, final = self._arcs, self._final
        found = {start: final[_START]} if _START in final else {}
        active = {_START: 0.0}
        for end in range(start + 1, len(words) + 1):
            tags, following = words[end - 1].items(), dict[int, float]()
            for state, cost in active.items():
                onward = arcs[state]
                for tag, price in tags:
                    if tag in onward:
                        for target, step in onward[tag].items():
                            if (total := cost + price + step) < following.get(target, inf):
                                following[target] = total
            if not following:
                break
            limit = min(following.values()) + _BEAM
            active = {state: cost for state, cost in following.items() if cost <= limit}
            if exits := [cost + final[state] for state, cost in active.items() if state in final]:
                found[end] = min(exits)
        return found

    def cost(self, words: Sequence[Tags], start: int = 0) -> float:
        """The cost of matching from `start` to the last word; infinite if that cannot be done."""
        return self.ends(words, start).get(len(words), inf)

    def _compile(self, pattern: str) -> _Piece:
        return self._choice(deque(re.findall(r"[\w.]+|\S", pattern)))

    def _choice(self, symbols: deque[str]) -> _Piece:
        """Read alternatives up to a closing bracket or the end."""
        options = [_Piece(0.0, {}, {})]
        while symbols and (symbol := symbols.popleft()) != ")":
            if symbol == "|":
                options.append(_Piece(0.0, {}, {}))
                continue
            piece = self._choice(symbols) if symbol == "(" else self._single(symbol)
            if symbols and symbols[0] in "?*":
                if symbols.popleft() == "*":
                    self._join(piece, piece)
                piece = piece._replace(empty=0.0)
            options[-1] = self._join(options[-1], piece)
        return _Piece(
            min(option.empty for option in options),
            {state: cost for option in options for state, cost in option.first.items()},
            {state: cost for option in options for state, cost in option.last.items()},
        )

    def _single(self, symbol: str) -> _Piece:
        if symbol[0].isdigit():
            return _Piece(float(symbol), {}, {})
        if symbol.islower():
            return self._compile(self._patterns[symbol])
        self._classes.append(symbol)
        self._arcs.append(defaultdict(dict))
        state = len(self._classes) - 1
        return _Piece(inf, {state: 0.0}, {state: 0.0})

    def _join(self, left: _Piece, right: _Piece) -> _Piece:
        for source, leaving in left.last.items():
            for target, entering in right.first.items():
                arcs = self._arcs[source][self._classes[target]]
                arcs[target] = min(arcs.get(target, inf), leaving + entering)
        return _Piece(
            left.empty + right.empty,
            _shifted(right.first, left.empty) | left.first,
            _shifted(left.last, right.empty) | right.last,
        )


def _shifted(costs: dict[int, float], by: float) -> dict[int, float]:
    return {} if by == inf else {state: cost + by for state, cost in costs.items()}
