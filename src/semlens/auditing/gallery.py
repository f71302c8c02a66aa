"""Keeping the most confident contradictions of a run, in bounded memory."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from semlens.auditing.rows import Row
from semlens.core import Formula
from semlens.formats import Sample

PER_FAMILY = 12
# With many kinds of probe, fewer keep the report small.
_PER_FAMILY_OF_MANY = 4


@dataclass(frozen=True, order=True)
class Example:
    """`confidence` is the least that the model puts on any answer involved, from 0.5 to 1.

    `edited` holds a thumbnail of each edited picture involved.
    """

    confidence: float
    image: str
    sample: Sample = field(compare=False)
    row: Row = field(compare=False)
    parts: list[Row] = field(compare=False)
    edited: dict[str, str] = field(compare=False)


class Gallery:
    def __init__(self, kinds: int) -> None:
        self._size = PER_FAMILY if kinds <= 2 else _PER_FAMILY_OF_MANY
        self._heaps: defaultdict[tuple[str, str], list[Example]] = defaultdict(list)

    def add(self, sample: Sample, rows: Sequence[Row], thumbnails: Mapping[str, str]) -> None:
        """Offer an image's best contradiction of each family."""
        by_question = {(row.group, row.key): row for row in rows}
        best: dict[tuple[str, str], Example] = {}
        for row in rows:
            if row.contradicts:
                parts = [by_question[row.group, question] for question in Formula.from_json(row.formula).atoms()]
                known = [r.probability for r in (row, *parts) if r.probability is not None]
                edited = {r.edit: thumbnails[r.edit] for r in (*parts, row) if r.edit}
                confidence = min((max(p, 1 - p) for p in known), default=1.0)
                example = Example(confidence, sample.name, sample, row, parts, edited)
                key = row.probe, row.family
                if key not in best or example.confidence > best[key].confidence:
                    best[key] = example
        for key, example in best.items():
            heap = self._heaps[key]
            (heapq.heappush if len(heap) < self._size else heapq.heappushpop)(heap, example)

    def examples(self) -> list[Example]:
        """Most confident first, except that every image shows once before any shows twice."""
        shown: Counter[str] = Counter()

        def turn(example: Example) -> int:
            shown[example.image] += 1
            return shown[example.image]

        return sorted(sorted((e for heap in self._heaps.values() for e in heap), reverse=True), key=turn)
