"""Counting an audit's requests, with a stand-in for the model."""

import tempfile
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from semlens.auditing.job import Job
from semlens.core import InputError
from semlens.models import Answer, Model, ModelInfo, OpenQuestion
from semlens.reasoning.ensembling import EnsembleAnswerer, is_ensembled
from semlens.reasoning.mixing import WEIGHT
from semlens.reasoning.versions import MOST_VERSIONS
from semlens.reasoning.wrapping import Wrapper
from semlens.runtime import RunStore


def ensemble_weight(model: Model, ensemble: bool) -> float | None:
    """The weight of the ensemble that an audit would ask; None if it would ask none."""
    if isinstance(model, Wrapper) and is_ensembled(model.model):
        raise InputError("A dry run cannot count the requests of an ensemble inside another wrapper. Give it alone.")
    return model.weight if isinstance(model, EnsembleAnswerer) else WEIGHT if ensemble else None


def count_requests(job: Job, served: bool, weight: float | None) -> dict[str, Any]:
    """Run the audit on stand-ins, in a folder of its own. With a `weight`, they are ensembled."""
    from semlens.models.served import MAX_PROBE_REQUESTS, PROBE_REQUESTS

    def rehearse(reluctant: bool, weight: float | None) -> tuple[int, dict[str, Any]]:
        model = Counting(served, reluctant)
        asked = model if weight is None else EnsembleAnswerer(model, weight)
        with tempfile.TemporaryDirectory() as name, closing(RunStore(Path(name))) as store:
            summary = job.collect(job.here(asked, store), Path(name), "Counting").summary(0, None)
        return model.requests, summary

    usual, summary = rehearse(reluctant=False, weight=weight)
    most = usual
    if summary["screening_questions"]:
        # The questions then depend on the answers, and so does the number of their versions.
        most = max(usual, rehearse(reluctant=True, weight=None)[0] * (1 if weight is None else 1 + MOST_VERSIONS))
    return {name: summary[name] for name in ("images", "skipped", "questions")} | {
        "requests": usual + PROBE_REQUESTS * served,
        "requests_at_most": most + MAX_PROBE_REQUESTS * served,
    }


class Counting:
    """It says yes to about half of the questions, or with `reluctant` to none, which makes screening longest."""

    engine = "none"

    def __init__(self, served: bool, reluctant: bool) -> None:
        self.info = ModelInfo("dry run", "", "{question}", served=served)
        self.requests = 0
        self._reluctant = reluctant

    def look(self, image: object) -> Counting:
        return self

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        self.requests += len(questions)
        return [Answer(0.0 if self._reluctant else float(zlib.crc32(text.encode()) & 1)) for text in questions]

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        self.requests += len(questions)
        return ["A"] * len(questions)

    def suggest(self, names: Sequence[str], count: int) -> None:
        return None
