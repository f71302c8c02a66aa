"""From the images to the trained model: prepare the course with the model as it is, then train a fresh copy."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import torch

from semlens.core import InputError
from semlens.models.learning import Learner
from semlens.training.course import Course, prepare_course
from semlens.training.data import Part
from semlens.training.folder import Folder
from semlens.training.loop import Loop
from semlens.training.objective import Objective
from semlens.training.options import TrainingOptions
from semlens.training.preparing import Preparer
from semlens.training.self_labelling import balancing_weights
from semlens.training.shelf import Shelf
from semlens.training.team import Team

if TYPE_CHECKING:
    from semlens.models.tuning import Tuning

_MOST_VALIDATED = 500


def prepare(
    teacher: Learner, parts: Mapping[str, Part], options: TrainingOptions, folder: Folder, team: Team
) -> dict[str, Course]:
    shelf, courses = Shelf(folder.work), {}
    for name in filter(parts.__contains__, ("train", "validation")):
        part = parts[name]
        preparer = Preparer(name, part.images.samples, part.settings, part.plan.tools, teacher, shelf)
        courses[name] = course_of(name, part, preparer, shelf, options, team)
    return courses


def course_of(name: str, part: Part, preparer: Preparer, shelf: Shelf, options: TrainingOptions, team: Team) -> Course:
    trains, course = name == "train", Course(name, shelf, part.settings.seed)
    lessons = options.lessons if trains else min(len(part.images.samples), _MOST_VALIDATED)
    prepare_course(course, preparer, part.images.digests, lessons, trains and options.retention > 0, team)
    if not course.images:
        found = course.declined + Counter(course.skipped.values())
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in found.most_common(5)) or "no probe fits"
        advice = "Try other --probes, a --vocabulary of things that the images show, or labels"
        if not preparer.may_guess:
            advice = "A recipe takes its labels from the data: add answers, --annotations or --detector"
        raise InputError(f"{part.source} gives nothing to learn from: {reasons}. {advice}.")
    return course


def fit(
    load: Callable[[], Learner],
    courses: Mapping[str, Course],
    options: TrainingOptions,
    folder: Folder,
    team: Team,
    checkpoint_seconds: float,
) -> tuple[Tuning, dict[str, Any]]:
    """The trained weights, and what the summary says of their training."""
    from semlens.models.tuning import Tuning  # It takes seconds to import, and no recipe needs it.

    course = courses["train"]
    weights = balancing_weights(course.guessed_plain[True], course.guessed_plain[False])
    release_memory()
    student = load()
    with seeded(course.seed):
        tuning = Tuning(student, options.rank, options.layers)
    objective = Objective(student, course.shelf, options, weights)
    loop = Loop(objective, options, tuning.weights, course, courses.get("validation"), team)
    loop.run(folder.record, folder.checkpoint, checkpoint_seconds)
    return tuning, loop.summary() | {"engine": student.engine}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For first weights. The caller's own random state stays as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed % 2**63)
        yield


def release_memory() -> None:
    """A model's hooks refer back to it, so only the collector frees it."""
    gc.collect()
    if torch.accelerator.is_available():
        torch.accelerator.empty_cache()
