"""What a run's summary says of its data, and of its model on the images that were held out."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from semlens.auditing.job import Job
from semlens.auditing.running import run_job
from semlens.models import Answerer
from semlens.runtime import Crew
from semlens.training.course import Course
from semlens.training.data import Part
from semlens.training.folder import Folder

_HEADLINES = ("verdict", "images", "questions", "answered", "contradiction_rate", "accuracy", "vqa_accuracy")


def data_record(folder: Folder, parts: Mapping[str, Part], course: Course, learned: Sequence[str]) -> dict[str, Any]:
    """The folder is also told which images the model has now learned."""
    images = parts["train"].images
    skipped = {name: why for part in parts.values() for name, why in part.images.skipped.items()}
    skipped |= {images.samples[index].name: why for index, why in course.skipped.items()}
    folder.write("learned", {"digests": sorted({*learned, *(images.digests[index] for index in course.images)})})
    return skip_record(skipped) | {
        "images": len(course.images),
        "labels": {source: course.labels[source] for source in ("data", "model", "none")},
        "declined": dict(course.declined.most_common()),
        "held_out": [sample.name for sample in parts["test"].images.samples],
    }


def skip_record(skipped: Mapping[str, str]) -> dict[str, Any]:
    return {
        "skipped": len(skipped),
        "skipped_images": [{"image": name, "reason": why} for name, why in skipped.items()],
    }


def audited(load: Callable[[], Answerer], test: Part, out: Path, progress: bool) -> dict[str, Any]:
    job = Job(test.source, test.images.samples, len(test.images.samples), test.settings, test.plan.tools, progress)
    summary = run_job(job, test.plan, load, out, Crew())
    return {key: summary[key] for key in _HEADLINES}
