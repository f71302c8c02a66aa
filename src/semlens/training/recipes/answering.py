"""The recipes that train a VQA network: lol, mutant, weaqa, geometry and tta."""

import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

import torch

from semlens.core import InputError
from semlens.models import load_model
from semlens.models.small.network import AnswererConfig, Network
from semlens.models.small.sight import Sight, words_of
from semlens.probes import generator
from semlens.training.course import Course
from semlens.training.data import Part, Reader
from semlens.training.fitting import course_of, seeded
from semlens.training.losses import answer_type
from semlens.training.recipes.lessons import LabelledPreparer, Scribe, all_lessons, answer_of
from semlens.training.recipes.objective import RecipeObjective
from semlens.training.recipes.run import Run
from semlens.training.recipes.settings import LOL, TTA, Answering, Mutant, WeaQA, name_of
from semlens.training.reporting import audited, data_record
from semlens.training.shelf import Shelf

# As many answers as VQA's usual list has.
_MOST_ANSWERS = 3129
_STORED_PROBES, _AVERAGED = 64, 512
_NEEDS = {
    "logic": "labelled objects or answered questions, and {} has none. Add answers, --annotations or --detector",
    "mutations": "objects to edit, and {} has none. Add --annotations or --detector, or --set mutations=question",
    "questions": "questions with answers, and {} has none. Give a file of them, or --set mutations=image",
    "captions": "captions, and {} has none. Give a file of them, as the input or with --annotations",
    "geometry": "objects with boxes, and {} has none. Add --annotations or --detector",
}


def train_answerer(
    run: Run, recipe: Answering, sight: Sight, reader: Reader, parts: Mapping[str, Part], shared: int
) -> None:
    levels, shelf = [int(side) for side in recipe.levels.split(",")], Shelf(run.folder.work)
    data: dict[str, str | None] = {f"{name}_data": part.fingerprint() for name, part in parts.items()}
    data |= {"depth": reader.tools.depth, "inpainter": reader.tools.inpainter}
    run.claim(
        asdict(parts["train"].settings) | data | {"encoder": sight.encoder.identity, "validated": "validation" in parts}
    )
    if run.folder.has_model:
        return
    parts = run.team.in_turn(
        lambda: {name: own.detected(run.folder.work, run.team.progress) for name, own in parts.items()}
    )
    if run.team.leads:
        _check_test(parts["test"], run)
    courses = {}
    for name in filter(parts.__contains__, ("train", "validation")):
        part = _for_recipe(parts[name], recipe, reader) if name == "train" else parts[name]
        preparer = LabelledPreparer(
            name, part.images.samples, part.settings, part.plan.tools, Scribe(sight, levels), shelf
        )
        courses[name] = course_of(name, part, preparer, shelf, replace(run.options, retention=0), run.team)
    course = courses["train"]
    with seeded(run.seed):
        objective = RecipeObjective(recipe, network := _network(recipe, levels, course, sight), sight, shelf)
    summary = run.fit(objective, objective, course, courses.get("validation"), run.options.batch_size or 1)
    if run.team.leads:
        summary |= data_record(run.folder, parts, course, []) | {"shared_images": shared}
    run.publish(network.config, network, summary)


def _check_test(test: Part, run: Run) -> None:
    """Before the long work, that an audit has something to ask."""
    shutil.rmtree(trial := run.folder.work / "trial", ignore_errors=True)
    try:
        audited(lambda: load_model(lambda image, question: "yes"), test, trial, False)
    except InputError as error:
        raise InputError(
            f"The {len(test.images.samples):,} images that are kept for the test give none. {error}"
        ) from error


def _for_recipe(part: Part, recipe: Answering, reader: Reader) -> Part:
    """With the recipe's own kinds of probe, whatever those of the test are."""
    samples = part.images.samples
    if isinstance(recipe, WeaQA):
        samples = [replace(sample, scene=None, questions=()) for sample in samples]
    for kind in recipe.kinds():
        if not any(generator(kind).suits(sample, False) for sample in samples):
            raise InputError(f"--recipe {name_of(recipe)} needs {_NEEDS[kind].format(part.source)}.")
    tools = replace(reader.tools, detector=part.plan.tools.detector)
    plan = replace(part.plan, kinds=list(recipe.kinds()), tools=tools)
    return Part(part.source, plan, reader.settings(plan, part.settings.limit), replace(part.images, samples=samples))


def _network(recipe: Answering, levels: list[int], course: Course, sight: Sight) -> Network:
    answers, words, pictures = Counter[str](), Counter[str](), dict[str, None]()
    for lesson in all_lessons(course):
        for task in lesson.tasks:
            answers[answer_of(task) or "yes"] += 1
            words.update(words_of(task.prompt))
            pictures[task.picture] = None
    names = list(dict.fromkeys(["yes", "no", *(answer for answer, _ in answers.most_common())]))[:_MOST_ANSWERS]
    vectors, (encoder, revision) = sight.vectors([*names, *words]), sight.encoder.origin
    config = AnswererConfig(
        recipe=name_of(recipe), encoder=encoder, revision=revision, identity=sight.encoder.identity,
        size=vectors.shape[1], answers=names, levels=levels, width=recipe.width, **_parts(recipe, course),
    )  # fmt: skip
    network = Network(config)
    patches = torch.cat([course.shelf.features(name)["patches"] for name in islice(pictures, _AVERAGED)])
    network.patch_mean, network.word_mean = patches.mean(0), vectors.mean(0)
    network.answer_vectors, network.answer_types = (
        vectors[: len(names)].clone(),
        torch.tensor(list(map(answer_type, names))),
    )
    return network


def _parts(recipe: Answering, course: Course) -> dict[str, Any]:
    """What the recipe adds to the network."""
    if isinstance(recipe, LOL):
        return {"question_attention": recipe.question_attention > 0, "logic_attention": recipe.logic_attention > 0}
    if isinstance(recipe, Mutant):
        return {"type_gate": recipe.type_exposure > 0}
    if not (isinstance(recipe, TTA) and recipe.adapt_steps):
        return {}
    firsts = (course.prepared(index).lessons[0] for index in course.images)
    usable = (own for own in firsts if own.rules and len({task.picture for task in own.tasks}) == 1)
    probes = [([task.prompt for task in own.tasks], own.rules) for own in islice(usable, _STORED_PROBES)]
    if not probes:
        raise InputError("--recipe tta needs probes whose questions are tied by rules. Give more objects or answers.")
    return {"adapt_steps": recipe.adapt_steps, "adapt_rate": recipe.adapt_rate, "probes": probes}
