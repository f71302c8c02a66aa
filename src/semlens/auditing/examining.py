"""One image's share of an audit: make its probes, ask them, and judge the answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from semlens.auditing.answer_cache import PhotoView
from semlens.auditing.repeats import Repeats
from semlens.auditing.rows import Row, judge, keyed, outcome, put
from semlens.auditing.settings import Settings
from semlens.auditing.thumbnails import thumbnail
from semlens.core import Probe
from semlens.formats import Photo, Sample
from semlens.models import Answerer
from semlens.probes import ProbeMaker, Tools, remaining
from semlens.reasoning import ConsistentView


@dataclass
class Examined:
    """`screening` counts the questions that are in no row. `thumbnails` show the edits that met a contradiction."""

    digest: str
    rows: list[Row]
    screening: int
    declined: Counter[str]
    thumbnails: dict[str, str] = field(default_factory=dict)


class Examiner:
    def __init__(self, samples: Sequence[Sample], settings: Settings, tools: Tools, served: bool) -> None:
        self._settings = settings
        self._maker = ProbeMaker(samples, settings.seed, settings.wording, settings.vocabulary, tools)
        self._repeats = Repeats(settings.seed) if served else None

    def examine(self, index: int, view: PhotoView) -> Examined:
        declined = Counter[str]()
        probes = self._probes(index, view, declined)
        queries = [query for probe in probes for query in probe.queries]
        said = iter(put(view.of, queries))
        judged = [judge(probe, list(islice(said, len(probe.queries))), view.photo.digest) for probe in probes]
        rows = [row for group in judged for row in group]
        if self._repeats:
            self._repeats.check(view, queries, rows)
        for probe, group in zip(probes, judged, strict=True) if self._settings.repair else ():
            # Repair gets the questions' text, and nothing else of the probe.
            repaired = put(lambda edit: ConsistentView(view.of(edit)), probe.queries)
            for query, row, answer in zip(probe.queries, group, repaired, strict=True):
                row.repaired = outcome(query, answer)
        asked = view.asked.union(keyed(text, name) for name, edited in view.edits.items() for text in edited.asked)
        shown = {row.edit for group in judged if any(row.contradicts for row in group) for row in group if row.edit}
        thumbnails = {name: thumbnail(view.edits[name].picture()) for name in shown}
        return Examined(view.photo.digest, rows, len(asked - {row.key for row in rows}), declined, thumbnails)

    def _probes(self, index: int, view: PhotoView, declined: Counter[str]) -> list[Probe]:
        sample, most = self._maker.samples[index], self._settings.questions_per_image
        budget = max(most - len(sample.questions), most // 2)
        probes = self._maker.make(index, view.photo, view, self._settings.probes, budget, declined)
        return probes + remaining(sample.name, sample.questions, probes)


def examine_photo(
    sample: Sample,
    model: Answerer,
    kinds: Sequence[str],
    *,
    questions_per_image: int = 48,
    seed: int = 0,
    repair: bool = False,
) -> list[Row]:
    """The rows of an audit of one image, with nothing stored."""
    settings = Settings(list(kinds), questions_per_image, "clear", seed, None, None, repair)
    examiner = Examiner([sample], settings, Tools(), model.info.served)
    return examiner.examine(0, PhotoView(Photo(sample.read()), model, None)).rows
