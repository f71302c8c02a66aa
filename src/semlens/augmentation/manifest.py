"""`augment.json`: what an export holds, and how it was made."""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from semlens.augmentation.augmenter import Augmented
from semlens.augmentation.job import Job
from semlens.core import YES_OR_NO

FILE_NAME = "augment.json"
FORMAT = 1


class Manifest:
    def __init__(self, job: Job, export: str) -> None:
        self._job, self._export = job, export
        self.skipped: dict[str, str] = {}
        self.declined: Counter[str] = Counter()
        self.images = self._edited = 0
        self._rows: Counter[tuple[str, str, str, str]] = Counter()
        self._covered: Counter[str] = Counter()

    def add(self, made: Augmented) -> None:
        if made.skipped is not None:
            self.skipped[made.image] = made.skipped
            return
        self.images += 1
        self.declined.update(made.declined)
        self._edited += len({example.edit for example in made.examples} - {None})
        self._covered.update({example.probe for example in made.examples})
        self._rows.update(
            [(e.probe, e.transformation, e.answer if e.kind == YES_OR_NO else "", e.split) for e in made.examples]
        )

    @property
    def questions(self) -> int:
        return self._rows.total()

    def result(self) -> dict[str, Any]:
        job, splits = self._job, dict.fromkeys(self._job.splits, 0)
        probes: dict[str, dict[str, Any]] = {
            kind: {
                "images": self._covered[kind],
                "questions": 0,
                "yes": 0,
                "no": 0,
                "transformations": defaultdict(int),
            }
            for kind in job.probes
        }
        for (kind, transformation, answer, split), count in sorted(self._rows.items()):
            splits[split] += count
            probes[kind]["transformations"][transformation] += count
            for name in filter(None, ("questions", answer)):
                probes[kind][name] += count
        tools = {name: value for name, value in asdict(job.tools).items() if name != "device"}
        settings = ("probes", "questions_per_image", "wording", "seed", "vocabulary", "splits")
        return {
            "format": FORMAT,
            "export": self._export,
            "images": self.images,
            "edited_images": self._edited,
            "questions": self.questions,
            "splits": splits,
            "probes": {
                kind: found | {"transformations": dict(found["transformations"])} for kind, found in probes.items()
            },
            "declined": dict(sorted(self.declined.items())),
            "skipped": len(self.skipped),
            "skipped_images": [{"image": name, "reason": reason} for name, reason in self.skipped.items()],
            "input": job.input,
            "settings": {name: getattr(job, name) for name in settings} | tools,
        }
