"""The audit's figures, each defined once as a count over the rows of one image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from semlens.auditing.intervals import ClusteredRate
from semlens.auditing.rows import Outcome, Row, implied
from semlens.core import YES_NO, YES_OR_NO, Formula
from semlens.probes import KINDS
from semlens.probes.modality import BOTH, NO_IMAGE, NO_PASSAGE

# A figure's name and its scope: () for the whole run, (probe,), (probe, family), or ("types", name, value).
Key = tuple[str, tuple[str, ...]]


def count_image(rows: Sequence[Row]) -> dict[Key, tuple[float, int]]:
    """For each figure that applies to this image, how many of how many questions count towards it."""
    groups: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        groups[row.group][row.key] = row
    by_family: defaultdict[tuple[str, str, str], list[float]] = defaultdict(list)
    outcomes: defaultdict[Key, list[float]] = defaultdict(list)
    for row in rows:
        for figure, outcome in _outcomes(row, groups[row.group]):
            if outcome is not None:
                by_family[figure, row.probe, row.family].append(outcome)
        for figure, score in _scores(row):
            types = {"asked as": row.kind} | (row.given.types if row.given else {})
            for scope in ((), *(("types", name, value) for name, value in types.items())):
                outcomes[figure, scope].append(score)
    for (figure, probe, family), values in by_family.items():
        for scope in ((), (probe,), (probe, family)):
            outcomes[figure, scope] += values
    return {key: (sum(values), len(values)) for key, values in outcomes.items()}


def _outcomes(row: Row, group: dict[str, Row]) -> Iterator[tuple[str, bool | None]]:
    polar = row.kind == YES_OR_NO
    yield "answered", row.answer is not None
    if row.probe == "modality" and row.family != "plain":
        yield from _reliance(row, group) if row.family in BOTH else ()
        if row.role == "plain":
            return
    if polar and row.answer is not None:
        yield f"{row.role}_yes_rate", row.answer == "yes"
    if row.label is not None:
        yield f"{row.role}_accuracy", row.answer == row.label
        yield f"always_yes_{row.role}_accuracy", row.label == "yes"
        yield f"always_no_{row.role}_accuracy", row.label == "no"
    if row.repeat_sampled and row.repeat and None not in (row.answer, row.repeat.answer):
        yield "repeat_noise", row.unsteady
    if row.role != "composed":
        return
    yield "contradiction_rate", row.contradicts
    formula = Formula.from_json(row.formula)
    for word in YES_NO if polar else ():
        follows = implied(formula, row.only, dict.fromkeys(formula.atoms(), word).get)
        yield f"always_{word}_contradiction_rate", None if follows is None else follows != word
    if (twin := group.get(row.same_as or "")) and None not in (row.answer, twin.answer):
        yield "equivalents_differ", None if row.unsteady or twin.unsteady else row.answer != twin.answer
    if row.repaired:
        follows = implied(formula, row.only, lambda key: (group[key].repaired or Outcome(None, None)).answer)
        if None not in (follows, row.repaired.answer):
            yield "repaired_contradiction_rate", row.repaired.answer != follows
        if row.label is not None:
            yield "repaired_composed_accuracy", row.repaired.answer == row.label


def _reliance(row: Row, group: dict[str, Row]) -> Iterator[tuple[str, bool]]:
    """How the answer to a question on a picture and a passage fares without each."""
    halves = {own.family.removeprefix("no_"): own for own in group.values() if own.family in (NO_IMAGE, NO_PASSAGE)}
    for half, own in halves.items():
        if row.answer is not None:
            yield f"same_without_{half}", own.answer == row.answer
        if row.label is not None:
            yield f"accuracy_without_{half}", own.answer == row.label
    if row.label is not None:
        yield "accuracy_with_both", row.answer == row.label


def _scores(row: Row) -> Iterator[tuple[str, float]]:
    if row.score is not None:
        yield "vqa_accuracy", row.score
    if row.repaired and row.repaired.score is not None:
        yield "repaired_vqa_accuracy", row.repaired.score


class Tally:
    def __init__(self) -> None:
        self._rates: defaultdict[Key, ClusteredRate] = defaultdict(ClusteredRate)

    def add(self, rows: Sequence[Row]) -> None:
        for key, (count, total) in count_image(rows).items():
            self._rates[key].add(count, total)

    def result(self) -> dict[str, Any]:
        return nest({key: rate.estimate() for key, rate in self._rates.items()})


def nest(values: dict[Key, Any]) -> dict[str, Any]:
    """Arrange figures as the summary has them: under `figures`, `probes` and `types`."""
    tree: dict[str, Any] = {"figures": {}, "probes": {}, "types": {}}
    for (figure, scope), value in sorted(values.items()):
        place = tree["figures"]
        if len(scope) == 3:
            place = tree["types"].setdefault(scope[1], {}).setdefault(scope[2], {})
        elif scope:
            probe = tree["probes"].setdefault(scope[0], {"figures": {}, "families": {}})
            place = probe["families"].setdefault(scope[1], {}) if scope[1:] else probe["figures"]
        place[figure] = value
    order = {kind: place for place, kind in enumerate(KINDS)}
    tree["probes"] = dict(sorted(tree["probes"].items(), key=lambda item: order.get(item[0], len(order))))
    return tree
