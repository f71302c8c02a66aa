"""Counting an audit's requests, with a stand-in for the model."""

import tempfile
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from semlens.auditing.job import Job
from semlens.models import Answer, ModelInfo, OpenQuestion
from semlens.runtime import RunStore


def count_requests(job: Job, served: bool) -> dict[str, Any]:
    """Run the audit on stand-ins, in a folder of its own."""
    from semlens.models.served import MAX_PROBE_REQUESTS, PROBE_REQUESTS

    def rehearse(reluctant: bool) -> tuple[int, dict[str, Any]]:
        model = Counting(served, reluctant)
        with tempfile.TemporaryDirectory() as name, closing(RunStore(Path(name))) as store:
            summary = job.collect(job.here(model, store), Path(name), "Counting").summary(0, None)
        return model.requests, summary

    usual, summary = rehearse(reluctant=False)
    most = max(usual, rehearse(reluctant=True)[0]) if summary["screening_questions"] else usual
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

    def look(self, image: object) -> "Counting":
        return self

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        self.requests += len(questions)
        return [Answer(0.0 if self._reluctant else float(zlib.crc32(text.encode()) & 1)) for text in questions]

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        self.requests += len(questions)
        return ["A"] * len(questions)

    def suggest(self, names: Sequence[str], count: int) -> None:
        return None
