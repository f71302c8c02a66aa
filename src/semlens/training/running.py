"""Training: fine-tune a model on probes, and audit it before and after on images that it never saw."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from semlens.auditing import compare
from semlens.auditing.job import Job
from semlens.auditing.run_folder import explained
from semlens.auditing.running import run_job
from semlens.core import InputError, RunError
from semlens.formats import Vocabulary
from semlens.models import Answerer, ModelOptions, load_model
from semlens.models.learning import load_learner
from semlens.probes import PathLike, Tools
from semlens.runtime import Crew
from semlens.training.course import Course
from semlens.training.data import Part, Reader
from semlens.training.fitting import fit, prepare, release_memory
from semlens.training.folder import Folder
from semlens.training.options import TrainingOptions
from semlens.training.team import Team, joined_team

_HEADLINES = ("verdict", "images", "questions", "answered", "contradiction_rate", "accuracy", "vqa_accuracy")


def train(
    input: PathLike,
    model: PathLike,
    out: PathLike,
    *,
    images: PathLike | None = None,
    annotations: PathLike | Iterable[PathLike] = (),
    limit: int | None = None,
    held_out: float | None = None,
    test: PathLike | None = None,
    validation: PathLike | None = None,
    probes: str | Iterable[str] | None = None,
    questions_per_image: int | None = None,
    vocabulary: Vocabulary | None = None,
    wording: str = "clear",
    seed: int = 0,
    detector: PathLike | None = None,
    depth: PathLike | None = None,
    inpainter: PathLike | None = None,
    checkpoint_seconds: float = 30,
    progress: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Fine-tune `model` on probes of a folder of images, or a file of annotations, captions or questions.

    `out` gets a model that `load_model` and PEFT load, and the same call continues an interrupted run. The options are
    those of `semlens train`. Returns the summary; of several processes, only the first gets it, and the rest get {}.

        summary = semlens.train("photos", model="HuggingFaceTB/SmolVLM-256M-Instruct", out="tuned", image_size=512)
        print(summary["before"]["contradiction_rate"], summary["after"]["contradiction_rate"])
    """
    own = {field.name: options.pop(field.name) for field in fields(TrainingOptions) if field.name in options}
    training, model_options, folder = TrainingOptions(**own), ModelOptions(**options), Folder(Path(out))
    if not checkpoint_seconds >= 0:
        raise InputError(f"--checkpoint-seconds is {checkpoint_seconds:g}. Give 0 or more.")
    folder.check_usable(*(Path(source) for source in (input, validation, test, images) if source is not None))
    learned = Folder(Path(model)).learned() if isinstance(model, str | os.PathLike) else []
    with ExitStack() as leader, explained(folder.path):
        with joined_team(model_options, progress) as team:
            tools = Tools.named(detector, depth, inpainter, team.options.device)
            reader = Reader(images, annotations, probes, questions_per_image, vocabulary, wording, seed, tools,
                            team.progress)  # fmt: skip
            parts, shared = reader.parts(input, limit, held_out, validation, test, learned)
            try:
                parts, training, courses = _prepared(model, parts, training, folder, team, leader)
                if courses:
                    student = partial(load_learner, model, team.options, training=True)
                    tuning, record = fit(student, courses, training, folder, team, checkpoint_seconds)
                    if team.leads:
                        _record(folder, parts, courses["train"], learned, shared_images=shared, **record)
                        folder.publish(tuning.save)
                    del tuning
            except torch.OutOfMemoryError as error:
                raise RunError(
                    "The device ran out of memory. Lower --questions-per-image, --image-size or --layers."
                ) from error
            except SafetensorError as error:
                raise RunError(f"Cannot keep the work in {folder.work}: {error}. Check the free space.") from error
        if not team.leads:
            return {}
        if (summary := folder.read("summary")) is None:
            release_memory()
            load = partial(load_model, folder.path, **asdict(team.options))
            after = {"after": _audit(load, parts["test"], folder.after, progress)}
            after["comparison"] = compare(folder.before, folder.after)
            summary = folder.write("summary", (folder.read("progress") or {}) | after)
            (folder.record / "progress.json").unlink(missing_ok=True)
        folder.clear_work()
        return summary


def _prepared(
    model: PathLike, parts: Mapping[str, Part], training: TrainingOptions, folder: Folder, team: Team, leader: ExitStack
) -> tuple[dict[str, Part], TrainingOptions, dict[str, Course]]:
    """All that is done with the model as it is. The folder stays locked as long as `leader` is open."""
    teacher = load_learner(model, team.options, training=False)
    if teacher.checkpoint.base and not training.full and (training.rank or training.layers):
        raise InputError(f"{model} is an adapter, and keeps its rank and layers. Leave out --rank and --layers.")
    stored = folder.read("settings") if folder.checkpoint.exists() or folder.has_model else None
    training = training.settled(len(parts["train"].images.samples), stored["batch_size"] if stored else team.size)
    settings = {f"model_{name}": value for name, value in asdict(teacher.info).items()}
    settings |= asdict(parts["train"].settings) | {"validated": "validation" in parts, "sharing": team.options.sharing}
    settings |= {f"{name}_data": part.fingerprint() for name, part in parts.items()} | asdict(training)
    if team.leads:
        leader.enter_context(folder.locked())
        folder.claim(settings)
    parts = team.in_turn(lambda: {name: part.detected(folder.work, team.progress) for name, part in parts.items()})
    if folder.has_model:
        return parts, training, {}
    if team.leads:  # First, so that a test set with nothing to ask fails before the long work.
        before = _audit(lambda: teacher, parts["test"], folder.before, team.progress)
        folder.write("progress", {"model": teacher.info.name, "before": before})
    return parts, training, prepare(teacher, parts, training, folder, team)


def _record(folder: Folder, parts: Mapping[str, Part], course: Course, learned: Sequence[str], **found: Any) -> None:
    images = parts["train"].images
    skipped = {name: why for part in parts.values() for name, why in part.images.skipped.items()}
    skipped |= {images.samples[index].name: why for index, why in course.skipped.items()}
    folder.write("learned", {"digests": sorted({*learned, *(images.digests[index] for index in course.images)})})
    folder.write("progress", (folder.read("progress") or {}) | found | {
        "images": len(course.images),
        "skipped": len(skipped),
        "skipped_images": [{"image": name, "reason": why} for name, why in skipped.items()],
        "held_out": [sample.name for sample in parts["test"].images.samples],
    })  # fmt: skip


def _audit(load: Callable[[], Answerer], test: Part, out: Path, progress: bool) -> dict[str, Any]:
    job = Job(test.source, test.images.samples, len(test.images.samples), test.settings, test.plan.tools, progress)
    summary = run_job(job, test.plan, load, out, Crew())
    return {key: summary[key] for key in _HEADLINES}
