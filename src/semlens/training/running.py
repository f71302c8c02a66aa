"""Training: fine-tune a model on probes, and audit it before and after on images that it never saw."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

from semlens.auditing import compare
from semlens.core import InputError
from semlens.formats import Vocabulary
from semlens.models import ModelOptions, load_model
from semlens.models.learning import load_learner
from semlens.probes import PathLike, Tools
from semlens.training.course import Course
from semlens.training.data import Part, Reader, Source
from semlens.training.fitting import fit, prepare, release_memory
from semlens.training.folder import Folder
from semlens.training.options import TrainingOptions
from semlens.training.recipes.settings import recipe_of
from semlens.training.reporting import audited, data_record
from semlens.training.team import Team, joined_team


def train(
    input: PathLike,
    model: PathLike | None = None,
    out: PathLike | None = None,
    *,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    encoder: PathLike | None = None,
    features: PathLike | None = None,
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

    With a `recipe` in place of a model, it trains that paper's own small network. `settings` are those of `--set`.

        summary = semlens.train("photos", model="HuggingFaceTB/SmolVLM-256M-Instruct", out="tuned", image_size=512)
        print(summary["before"]["contradiction_rate"], summary["after"]["contradiction_rate"])
    """
    if out is None or (model is None) == (recipe is None):
        raise InputError("Give --out, and either a --model to fine-tune or a --recipe.")
    if recipe is None and (settings or encoder or features):
        raise InputError("--set, --encoder and --features are for a --recipe. Leave them out.")
    own = {field.name: options.pop(field.name) for field in fields(TrainingOptions) if field.name in options}
    training, model_options, folder = TrainingOptions(**own), ModelOptions(**options), Folder(Path(out))
    if not checkpoint_seconds >= 0:
        raise InputError(f"--checkpoint-seconds is {checkpoint_seconds:g}. Give 0 or more.")
    folder.check_usable(*(Path(path) for path in (input, validation, test, images) if path is not None))
    source, tools = (
        Source(input, limit, held_out, validation, test),
        Tools.named(detector, depth, inpainter, model_options.device),
    )
    reader = Reader(images, annotations, probes, questions_per_image, vocabulary, wording, seed, tools, progress)
    if model is None:
        from semlens.training.recipes.running import train_recipe

        places = None if encoder is None else os.fspath(encoder), None if features is None else Path(features)
        chosen = recipe_of(recipe or "", settings or {})
        return train_recipe(chosen, source, reader, folder, training, model_options, *places, checkpoint_seconds)
    learned = Folder(Path(model)).learned() if isinstance(model, str | os.PathLike) else []
    with ExitStack() as leader, folder.guarded("--questions-per-image, --image-size or --layers"):
        with joined_team(model_options, progress) as team:
            parts, shared = reader.within(team).parts(source, learned)
            parts, training, courses = _prepared(model, parts, training, folder, team, leader)
            if courses:
                student = partial(load_learner, model, team.options, training=True)
                tuning, record = fit(student, courses, training, folder, team, checkpoint_seconds)
                if team.leads:
                    record |= data_record(folder, parts, courses["train"], learned) | {"shared_images": shared}
                    folder.write("progress", (folder.read("progress") or {}) | record)
                    folder.publish(tuning.save)
                del tuning

        def tested() -> dict[str, Any]:
            release_memory()
            load = partial(load_model, folder.path, **asdict(team.options))
            after = audited(load, parts["test"], folder.after, progress)
            return {"after": after, "comparison": compare(folder.before, folder.after)}

        return folder.conclude(tested) if team.leads else {}


def _prepared(
    model: PathLike, parts: Mapping[str, Part], training: TrainingOptions, folder: Folder, team: Team, leader: ExitStack
) -> tuple[dict[str, Part], TrainingOptions, dict[str, Course]]:
    """All that is done with the model as it is. The folder stays locked as long as `leader` is open."""
    teacher = load_learner(model, team.options, training=False)
    if teacher.checkpoint.base and not training.full and (training.rank or training.layers):
        raise InputError(f"{model} is an adapter, and keeps its rank and layers. Leave out --rank and --layers.")
    stored = folder.read("settings") if folder.checkpoint.exists() or folder.has_model else None
    training = training.settled(len(parts["train"].images.samples), (stored or {}).get("batch_size", team.size))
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
        before = audited(lambda: teacher, parts["test"], folder.before, team.progress)
        folder.write("progress", {"model": teacher.info.name, "before": before})
    return parts, training, prepare(teacher, parts, training, folder, team)
