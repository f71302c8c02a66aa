"""What a run has found so far, and the summary made from it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from semlens.auditing.figures import Tally
from semlens.auditing.gallery import Gallery
from semlens.auditing.rows import Row
from semlens.auditing.run_folder import FORMAT
from semlens.auditing.verdict import decide
from semlens.formats import Sample


class Findings:
    def __init__(self, repaired: bool) -> None:
        self.images = 0
        self.skipped: dict[str, str] = {}
        self.gallery = Gallery()
        self._tally = Tally()
        self._questions = self._screening = 0
        self._repaired = repaired
        self._declined: Counter[str] = Counter()

    def add(self, sample: Sample, rows: Sequence[Row], asked: set[str], declined: Counter[str]) -> None:
        """Add one image. `asked` also holds the questions that only served to choose its subjects."""
        questions = {row.question for row in rows}
        self.images += 1
        self._questions += len(questions)
        self._screening += len(asked - questions)
        self._declined += declined
        self._tally.add(rows)
        self.gallery.add(sample, rows)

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
            "questions": self._questions,
            "seconds": round(seconds, 3),
            "answered": values["answered"],
            "contradiction_rate": values.get("contradiction_rate"),
            "accuracy": None if set(accuracy.values()) == {None} else accuracy,
            "vqa_accuracy": values.get("vqa_accuracy"),
            "repaired": repaired if self._repaired else None,
            "repeat_noise": values.get("repeat_noise"),
            "screening_questions": self._screening,
            "declined": dict(sorted(self._declined.items())),
            "skipped_images": [{"image": name, "reason": reason} for name, reason in self.skipped.items()],
            **tally,
        }
