"""Running something once for each way in which what is open could be."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from semlens.reasoning.whatif.world import Coordinate, Open


class Case:
    """One way. It takes the `planned` options, and after those the first of each choice."""

    def __init__(self, planned: Sequence[int], coordinates: Sequence[Iterable[float]]) -> None:
        self._planned, self._coordinates = planned, [set(own) for own in coordinates]
        self._settled: dict[Hashable, Any] = {}
        # For each choice: the option taken, how many there were, and what it was about.
        self.taken: list[tuple[int, int, str]] = []

    def choose[T](self, key: Hashable, options: Sequence[T], what: str) -> T:
        if key not in self._settled:
            index = self._planned[len(self.taken)] if len(self.taken) < len(self._planned) else 0
            self.taken.append((index, len(options), what))
            self._settled[key] = options[index]
        chosen: T = self._settled[key]
        return chosen

    def coordinate(self, value: Coordinate, axis: int) -> float | None:
        """Only the order of things matters, so one place in each gap is enough. None if the bounds cannot be kept."""
        if not isinstance(value, Open):
            return value
        if value not in self._settled:
            bounds = [(self.coordinate(other, axis), way) for other, way in value.bounds]
            known = sorted(self._coordinates[axis]) or [0.0]
            gaps = [known[0] - 1, *((low + high) / 2 for low, high in pairwise(known)), known[-1] + 1]
            allowed = [at for at in gaps if all(edge is not None and (at - edge) * way > 0 for edge, way in bounds)]
            if not allowed:
                return None
            self._coordinates[axis].add(self.choose(value, allowed, value.what))
        return float(self._settled[value])


def cases[T](run: Callable[[Case], T], coordinates: Sequence[Iterable[float]]) -> Iterator[tuple[T, Case]]:
    """Choices are made only when they are needed, and gone through depth first."""
    planned: list[int] = []
    while True:
        case = Case(planned, coordinates)
        yield run(case), case
        last = max((at for at, (index, count, _) in enumerate(case.taken) if index + 1 < count), default=None)
        if last is None:
            return
        planned = [index for index, _, _ in case.taken[:last]] + [case.taken[last][0] + 1]
