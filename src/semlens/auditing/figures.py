"""The audit's figures, each defined once as a count over the rows of one image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from semlens.auditing.intervals import ClusteredRate
from semlens.auditing.rows import Row
from semlens.core import Formula

# A figure's name and its scope: () for the whole run, (probe,) or (probe, family).
Key = tuple[str, tuple[str, ...]]


def count_image(rows: Sequence[Row]) -> dict[Key, tuple[int, int]]:
    """For each figure that applies to this image, how many of how many questions count towards it."""
    answers = {row.question: row.answer for row in rows}
    by_family: defaultdict[tuple[str, str, str], list[bool]] = defaultdict(list)
    for row in rows:
        for figure, outcome in _outcomes(row, answers):
            if outcome is not None:
                by_family[figure, row.probe, row.family].append(outcome)
    counts: dict[Key, tuple[int, int]] = {}
    for (figure, probe, family), outcomes in by_family.items():
        for scope in ((), (probe,), (probe, family)):
            count, total = counts.get((figure, scope), (0, 0))
            counts[figure, scope] = count + sum(outcomes), total + len(outcomes)
    return counts


def _outcomes(row: Row, answers: dict[str, str | None]) -> Iterator[tuple[str, bool | None]]:
    yield "answered", row.answer is not None
    if row.answer is not None:
        yield f"{row.role}_yes_rate", row.answer == "yes"
    if row.label is not None:
        yield f"{row.role}_accuracy", row.answer == row.label
        yield f"always_yes_{row.role}_accuracy", row.label == "yes"
        yield f"always_no_{row.role}_accuracy", row.label == "no"
    if row.role == "composed":
        yield "contradiction_rate", row.contradicts
        formula = Formula.from_json(row.formula)
        yield "always_yes_contradiction_rate", not formula.evaluate(lambda _: True)
        yield "always_no_contradiction_rate", formula.evaluate(lambda _: False)
    if row.same_as is not None and None not in (row.answer, answers[row.same_as]):
        yield "equivalents_differ", row.answer != answers[row.same_as]


class Tally:
    def __init__(self) -> None:
        self._rates: defaultdict[Key, ClusteredRate] = defaultdict(ClusteredRate)

    def add(self, rows: Sequence[Row]) -> None:
        for key, (count, total) in count_image(rows).items():
            self._rates[key].add(count, total)

    def result(self) -> dict[str, Any]:
        return nest({key: rate.estimate() for key, rate in self._rates.items()})


def nest(values: dict[Key, Any]) -> dict[str, Any]:
    """Arrange figures as `{"figures": ..., "probes": {kind: {"figures": ..., "families": {name: ...}}}}`."""
    tree: dict[str, Any] = {"figures": {}, "probes": {}}
    for (figure, scope), value in sorted(values.items()):
        place = tree["figures"]
        if scope:
            probe = tree["probes"].setdefault(scope[0], {"figures": {}, "families": {}})
            place = probe["families"].setdefault(scope[1], {}) if scope[1:] else probe["figures"]
        place[figure] = value
    return tree
