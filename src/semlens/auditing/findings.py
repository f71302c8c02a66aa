"""What a run has found so far, and the summary made from it."""

from collections import Counter
from typing import Any

from semlens.auditing.examining import Examined
from semlens.auditing.figures import Tally
from semlens.auditing.gallery import Gallery
from semlens.auditing.run_folder import FORMAT
from semlens.auditing.settings import Settings
from semlens.auditing.verdict import decide
from semlens.formats import Sample


class Findings:
    def __init__(self, settings: Settings, learned: frozenset[str]) -> None:
        self.images = self.questions = self._screening = self._trained_on = 0
        self._learned = learned
        self.skipped: dict[str, str] = {}
        self.declined: Counter[str] = Counter()
        self.gallery = Gallery(len(settings.probes))
        self._tally = Tally()
        self._repaired = settings.repair

    def add(self, sample: Sample, result: Examined) -> None:
        self.images += 1
        self._trained_on += result.digest in self._learned
        self.questions += len({row.key for row in result.rows})
        self._screening += result.screening
        self.declined += result.declined
        self._tally.add(result.rows)
        self.gallery.add(sample, result.rows, result.thumbnails)

    def summary(self, seconds: float, threshold: float | None) -> dict[str, Any]:
        tally = self._tally.result()
        values = {name: rate["value"] for name, rate in tally["figures"].items()}
        accuracy = {role: values.get(f"{role}_accuracy") for role in ("plain", "composed")}
        repaired = {
            "contradiction_rate": values.get("repaired_contradiction_rate"),
            "composed": values.get("repaired_composed_accuracy"),
            "vqa_accuracy": values.get("repaired_vqa_accuracy"),
        }
        return {
            "format": FORMAT,
            "verdict": decide(tally["figures"], threshold),
            "images": self.images,
            "skipped": len(self.skipped),
            "trained_on": self._trained_on,
            "questions": self.questions,
            "seconds": round(seconds, 3),
            "answered": values["answered"],
            "contradiction_rate": values.get("contradiction_rate"),
            "accuracy": None if set(accuracy.values()) == {None} else accuracy,
            "vqa_accuracy": values.get("vqa_accuracy"),
            "repaired": repaired if self._repaired else None,
            "repeat_noise": values.get("repeat_noise"),
            "screening_questions": self._screening,
            "declined": dict(sorted(self.declined.items())),
            "skipped_images": [{"image": name, "reason": reason} for name, reason in self.skipped.items()],
            **tally,
        }
