"""One image's share of an audit: make its probes, ask them, and judge the answers."""

import random
from collections import Counter
from itertools import islice

from semlens.auditing.answer_cache import CachedView
from semlens.auditing.repeats import Repeats
from semlens.auditing.rows import Row, judge, outcome, put
from semlens.auditing.settings import Settings
from semlens.core import Probe
from semlens.formats import Sample
from semlens.probes import GENERATORS, Context, SubjectChooser, remaining
from semlens.reasoning import ConsistentView


class Examiner:
    def __init__(self, settings: Settings, chooser: SubjectChooser, served: bool) -> None:
        self._settings, self._chooser = settings, chooser
        self._repeats = Repeats(settings.seed) if served else None

    def examine(self, sample: Sample, view: CachedView, declined: Counter[str]) -> list[Row]:
        probes = self._probes(sample, view, declined)
        queries = [query for probe in probes for query in probe.queries]
        said = iter(put(view, queries))
        judged = [judge(probe, list(islice(said, len(probe.queries))), view.digest) for probe in probes]
        rows = [row for group in judged for row in group]
        if self._repeats:
            self._repeats.check(view, queries, rows)
        for probe, group in zip(probes, judged, strict=True) if self._settings.repair else ():
            # Repair gets the questions' text, and nothing else of the probe.
            for query, row, answer in zip(probe.queries, group, put(ConsistentView(view), probe.queries), strict=True):
                row.repaired = outcome(query, answer)
        return rows

    def _probes(self, sample: Sample, view: CachedView, declined: Counter[str]) -> list[Probe]:
        settings = self._settings
        budget = max(settings.questions_per_image - len(sample.questions), settings.questions_per_image // 2)
        probes: list[Probe] = []
        for index, kind in enumerate(settings.probes):
            share = (budget + index) // len(settings.probes)
            # Seeded by content, so an image's questions do not depend on its name or on its neighbours.
            rng = random.Random(f"{settings.seed} {kind} {view.digest}")
            probes += GENERATORS[kind](
                Context(
                    sample.name,
                    sample.scene,
                    view,
                    self._chooser,
                    share,
                    settings.wording,
                    rng,
                    declined,
                    sample.questions,
                )
            )
        return probes + remaining(sample.name, sample.questions, probes)
