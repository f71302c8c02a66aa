"""Keeping the most confident contradictions of a run, in bounded memory."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from semlens.auditing.rows import Row
from semlens.core import Formula
from semlens.formats import Sample

PER_FAMILY = 12


@dataclass(frozen=True, order=True)
class Example:
    """`confidence` is the least that the model puts on any answer involved, from 0.5 to 1."""

    confidence: float
    image: str
    sample: Sample = field(compare=False)
    row: Row = field(compare=False)
    parts: list[Row] = field(compare=False)


class Gallery:
    def __init__(self) -> None:
        self._heaps: defaultdict[tuple[str, str], list[Example]] = defaultdict(list)

    def add(self, sample: Sample, rows: Sequence[Row]) -> None:
        """Offer an image's best contradiction of each family."""
        by_question = {(row.group, row.question): row for row in rows}
        best: dict[tuple[str, str], Example] = {}
        for row in rows:
            if row.contradicts:
                parts = [by_question[row.group, question] for question in Formula.from_json(row.formula).atoms()]
                known = [r.probability for r in (row, *parts) if r.probability is not None]
                example = Example(min((max(p, 1 - p) for p in known), default=1.0), sample.name, sample, row, parts)
                key = row.probe, row.family
                if key not in best or example.confidence > best[key].confidence:
                    best[key] = example
        for key, example in best.items():
            heap = self._heaps[key]
            (heapq.heappush if len(heap) < PER_FAMILY else heapq.heappushpop)(heap, example)

    def examples(self) -> list[Example]:
        """Most confident first, except that every image shows once before any shows twice."""
        shown: Counter[str] = Counter()

        def turn(example: Example) -> int:
            shown[example.image] += 1
            return shown[example.image]

        return sorted(sorted((e for heap in self._heaps.values() for e in heap), reverse=True), key=turn)
