"""Telling a server's noise from contradiction, by asking questions twice."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from semlens.auditing.answer_cache import CachedView, PhotoView
from semlens.auditing.rows import Row, outcome, put
from semlens.core import Formula, Query
from semlens.models import Answer, OpenQuestion

# The first questions of a run are all repeated, so that noise shows early. After them, a share is.
_ALL_UP_TO = 48
_SHARE = 8


@dataclass(frozen=True)
class _Again:
    view: CachedView

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        return self.view.ask(questions, again=True)

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        return self.view.reply(questions, again=True)


class Repeats:
    """A random sample measures the noise. Once it shows any, a contradiction counts only if it happens twice."""

    def __init__(self, seed: int) -> None:
        self._seed, self._seen, self._noisy = seed, 0, False

    def check(self, view: PhotoView, queries: Sequence[Query], rows: Sequence[Row]) -> None:
        """Fill in `repeat` on one image's rows, and withdraw the contradictions that rest on an unsteady answer."""
        questions = list(dict.fromkeys(row.key for row in rows))
        count = _sampled(self._seen + len(questions)) - _sampled(self._seen)
        self._seen += len(questions)
        sample = set(random.Random(f"{self._seed} repeats {view.photo.digest}").sample(questions, count))
        # One slip on a plain question would make a contradiction of all that is built on it.
        built_on = {part for row in rows if row.formula for part in Formula.from_json(row.formula).atoms()}
        _repeat(view, queries, rows, sample | built_on)
        for row in rows:
            row.repeat_sampled = row.key in sample
        self._noisy |= any(row.unsteady for row in rows)
        if not self._noisy:
            return
        cases = [(row, {row.key, *Formula.from_json(row.formula).atoms()}) for row in rows if row.contradicts]
        _repeat(view, queries, rows, {question for _, involved in cases for question in involved})
        unsteady = {row.key for row in rows if row.unsteady}
        for row, involved in cases:
            if not unsteady.isdisjoint(involved):
                row.implied = None


def _sampled(questions: int) -> int:
    return min(questions, _ALL_UP_TO) + max(questions - _ALL_UP_TO, 0) // _SHARE


def _repeat(view: PhotoView, queries: Sequence[Query], rows: Sequence[Row], questions: set[str]) -> None:
    chosen = [(query, row) for query, row in zip(queries, rows, strict=True) if row.key in questions]
    for (query, row), said in zip(
        chosen, put(lambda edit: _Again(view.of(edit)), [query for query, _ in chosen]), strict=True
    ):
        row.repeat = outcome(query, said)
