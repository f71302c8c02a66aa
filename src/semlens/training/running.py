"""Training: fine-tune a model on probes, and audit it before and after on images that it never saw."""

from collections.abc import Iterable, Mapping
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
from semlens.models import ModelOptions, load_model
from semlens.models.learning import load_learner
from semlens.probes import PathLike, Tools
from semlens.runtime import Crew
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
    folder.check_usable(Path(input))
    with ExitStack() as leader, explained(folder.path):
        with joined_team(model_options, progress) as team:
            tools = Tools.named(detector, depth, inpainter, team.options.device)
            reader = Reader(images, annotations, probes, questions_per_image, vocabulary, wording, seed, tools,
                            team.progress)  # fmt: skip
            parts, shared = reader.parts(input, limit, held_out, validation, test)
            try:
                parts = _trained(model, parts, training, folder, team, leader, checkpoint_seconds)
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
            audits = _audits(model, parts["test"], folder, team.options, progress)
            summary = folder.write("summary", {**(folder.read("progress") or {}), "shared_images": shared, **audits})
            (folder.record / "progress.json").unlink(missing_ok=True)
        folder.clear_work()
        return summary


def _trained(
    model: PathLike,
    parts: Mapping[str, Part],
    training: TrainingOptions,
    folder: Folder,
    team: Team,
    leader: ExitStack,
    checkpoint_seconds: float,
) -> dict[str, Part]:
    """Leave the trained model in the folder, which stays locked as long as `leader` is open."""
    teacher = load_learner(model, team.options, training=False)
    stored = folder.read("settings") if folder.checkpoint.exists() or folder.has_model else None
    training = training.settled(len(parts["train"].images.samples), stored["batch_size"] if stored else team.size)
    settings = {f"model_{name}": value for name, value in asdict(teacher.info).items()}
    settings |= asdict(parts["train"].settings) | {"validated": "validation" in parts}
    settings |= {f"{name}_data": part.fingerprint() for name, part in parts.items()} | asdict(training)
    if team.leads:
        leader.enter_context(folder.locked())
        folder.claim(settings)
    parts = team.in_turn(lambda: {name: part.detected(folder.work, team.progress) for name, part in parts.items()})
    if folder.has_model:
        return parts

    courses, about = prepare(teacher, parts, training, folder, team), {"model": teacher.info.name}
    del teacher
    load = partial(load_learner, model, team.options, training=True)
    tuning, record = fit(load, courses, training, folder, team, checkpoint_seconds)
    if team.leads:
        samples, course = parts["train"].images.samples, courses["train"]
        skipped = {name: why for part in parts.values() for name, why in part.images.skipped.items()}
        skipped |= {samples[index].name: why for index, why in course.skipped.items()}
        folder.write("progress", about | record | {
            "images": len(course.images),
            "skipped": len(skipped),
            "skipped_images": [{"image": name, "reason": why} for name, why in skipped.items()],
            "held_out": [sample.name for sample in parts["test"].images.samples],
        })  # fmt: skip
        folder.publish(tuning.save)
    return parts


def _audits(model: PathLike, test: Part, folder: Folder, options: ModelOptions, progress: bool) -> dict[str, Any]:
    samples, found = test.images.samples, {}
    job = Job(test.source, samples, len(samples), test.settings, test.plan.tools, progress)
    for name, path in (("before", model), ("after", folder.path)):
        load = partial(load_model, path, **asdict(options))
        summary = run_job(job, test.plan, load, folder.record / name, Crew())
        found[name] = {key: summary[key] for key in _HEADLINES}
        release_memory()
    return found | {"comparison": compare(folder.record / "before", folder.record / "after")}
