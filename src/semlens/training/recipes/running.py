"""`train --recipe`, from its options to its summary."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.models import ModelOptions
from semlens.models.small.answerer import SmallAnswerer
from semlens.probes import Tools
from semlens.probes.kinds import KINDS, named_kinds
from semlens.training.data import Reader, Source
from semlens.training.folder import Folder
from semlens.training.options import TrainingOptions
from semlens.training.recipes.agat import train_agat
from semlens.training.recipes.answering import train_answerer
from semlens.training.recipes.pictures import parted, read_pictures
from semlens.training.recipes.run import Run
from semlens.training.recipes.seed import train_seed
from semlens.training.recipes.settings import AGAT, SEED, Answering, Geometry, Recipe, name_of
from semlens.training.reporting import audited, skip_record
from semlens.training.team import joined_team


def train_recipe(
    recipe: Recipe, source: Source, reader: Reader, folder: Folder, options: TrainingOptions, model: ModelOptions,
    encoder: str | None, features: Path | None, checkpoint_seconds: float,
) -> dict[str, Any]:  # fmt: skip
    steps, size, rate = recipe.usual
    plain = TrainingOptions(options.steps, options.batch_size, options.learning_rate)
    _refuse(recipe, options, plain)
    _refuse(recipe, model, ModelOptions(device=model.device))
    options = TrainingOptions(options.steps or steps, options.batch_size or size, options.learning_rate or rate)
    with ExitStack() as leader, folder.guarded("--batch-size"):
        with joined_team(replace(model, dtype="float32"), reader.progress) as team:
            run = Run(recipe, options, reader.seed, folder, team, leader, encoder, features, checkpoint_seconds)
            reader = reader.within(team)
            after = (
                _answerer(run, recipe, source, reader) if isinstance(recipe, Answering) else _seer(run, source, reader)
            )
        return folder.conclude(after) if team.leads else {}


def _answerer(run: Run, recipe: Answering, source: Source, reader: Reader) -> Callable[[], dict[str, Any]]:
    """Returns what adds the test to the summary. The reader's probes are those of that audit."""
    if isinstance(recipe, Geometry) and reader.probes is None:
        reader = replace(reader, probes=recipe.probes)
    # A tool that serves only the lessons is kept from the test, which would refuse it.
    taught = set(recipe.kinds()).difference(named_kinds(reader.probes) or KINDS if reader.probes else ())
    tools = replace(reader.tools, depth=None) if "geometry" in taught else reader.tools
    tools = replace(tools, inpainter=None) if "mutations" in taught else tools
    parts, shared = replace(reader, tools=tools).parts(source, [])
    if tools != reader.tools:
        reader.tools.load(sample.name for sample in parts["train"].images.samples)
    sight = run.sight()
    train_answerer(run, recipe, sight, reader, parts, shared)
    load = partial(SmallAnswerer, run.folder.path, ModelOptions(device=run.team.options.device), sight)
    return lambda: {
        "after": audited(
            load, parts["test"].detected(run.folder.work, reader.progress), run.folder.after, reader.progress
        )
    }


def _seer(run: Run, source: Source, reader: Reader) -> Callable[[], dict[str, Any]]:
    recipe, skipped = run.recipe, dict[str, str]()
    assert isinstance(recipe, AGAT | SEED)
    _refuse(recipe, reader, Reader(None, (), None, None, None, "clear", reader.seed, reader.tools, reader.progress))
    _refuse(recipe, reader.tools, Tools(device=reader.tools.device))
    _refuse(recipe, source, replace(source, validation=None))
    if run.encoder and not (isinstance(recipe, SEED) and recipe.teacher):
        raise InputError("--encoder has no use where there is no teacher. Leave it out.")
    if source.limit is not None and source.limit < 1:
        raise InputError(f"--limit is {source.limit}. Give 1 or more.")
    whole, test = (
        None
        if path is None
        else read_pictures(Path(path), recipe.size, source.limit, isinstance(recipe, AGAT), skipped, reader.progress)
        for path in (source.input, source.test)
    )
    assert whole
    train, test = parted(whole, test, source.held_out, run.seed)
    run.claim({"train_data": train.fingerprint(), "test_data": test.fingerprint(), "encoder": run.encoder})
    if not run.folder.has_model:
        network, summary = (
            train_agat(run, recipe, train, test) if isinstance(recipe, AGAT) else train_seed(run, recipe, train, test)
        )
        summary["after"]["images"] = len(test.images)
        summary |= {
            "images": len(train.images),
            "shared_images": len(whole.images) - len(train.images) if source.test else 0,
        }
        run.publish(network.config, network, summary | skip_record(skipped))
    return dict


def _refuse(recipe: Recipe, given: Any, allowed: Any) -> None:
    for field in fields(given):
        if getattr(given, field.name) != getattr(allowed, field.name):
            raise InputError(
                f"--{field.name.replace('_', '-')} has no use with --recipe {name_of(recipe)}. Leave it out."
            )
