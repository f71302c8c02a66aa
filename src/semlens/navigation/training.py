"""`nav train`."""

import math
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from semlens.core import InputError, RunError
from semlens.navigation.agents.grid_lens import learn_grid_relations
from semlens.navigation.agents.names import TRAINED
from semlens.navigation.checkpoints import Checkpoint, Origin
from semlens.navigation.envs import simulator
from semlens.navigation.playing import check_seed
from semlens.navigation.run_folder import RunFolder
from semlens.navigation.simulation import Goals, Simulator
from semlens.navigation.worlds.grid import UNSEEN_GOALS
from semlens.navigation.worlds.loading import File, Worlds
from semlens.runtime import progress_bar

STEPS = 1_000_000
MAX_STEPS = 10**10


def nav_train(
    worlds: Worlds,
    agent: str,
    out: File,
    *,
    goals: Goals = None,
    hold_out: Goals = None,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    assets: File | None = None,
    device: str = "auto",
    progress: bool = True,
) -> dict[str, Any]:
    """Train an agent, and write it to a folder. Called again, it continues.

    The targets are `goals`, or all, less those of `hold_out`. `settings` change a learner's own.
    """
    if agent not in TRAINED:
        raise InputError(f"There is no agent {agent!r:.80} to train. Choose from: {', '.join(TRAINED)}.")
    if agent == "lens" and (steps is not None or settings):
        raise InputError("lens is fitted, and has no steps or settings. Leave them out.")
    if steps is not None and not 1 <= steps <= MAX_STEPS:
        raise InputError(f"--steps is {steps}. Give from 1 to {MAX_STEPS:,}.")
    check_seed(seed)
    began, loaded = time.perf_counter(), simulator(worlds, 1, assets=assets, goals=goals)
    held = UNSEEN_GOALS if loaded.sort == "grid" and hold_out is None and not loaded.goals else loaded.named(hold_out)
    present = {goal for world in loaded.worlds for goal in world.goals}
    targets = tuple(name for name in loaded.goals or loaded.names if name in present and name not in held)
    if not targets or not any(loaded.draw(world, np.random.default_rng(0)) for world in range(len(loaded.worlds))):
        raise InputError("No goal is left to train on: these worlds have none to search for, or all are held out.")

    asked = {"seed": seed, "targets": targets, "chosen": bool(loaded.goals)}
    origin = Origin(agent, loaded.sort, loaded.names, targets, tuple(world.digest for world in loaded.worlds), asked)
    if agent == "lens":
        known = _fit_lens(loaded, RunFolder(Path(out), origin), progress)
    else:
        known = _train_learner(loaded, RunFolder(Path(out), origin), steps or STEPS, settings or {}, device, progress)
    return {
        "out": os.fspath(out),
        "agent": agent,
        "worlds": len(origin.worlds),
        "goals": list(known.origin.goals),
        "log": known.origin.log,
        "seconds": round(time.perf_counter() - began, 1),
    }


def _fit_lens(loaded: Simulator[Any], folder: RunFolder, progress: bool) -> Checkpoint:
    with folder.claimed() as (found, _):
        if found:
            return found
        if loaded.sort == "grid":
            return folder.finish(learn_grid_relations(loaded.worlds), [], folder.origin.goals)
        from semlens.navigation.agents.learning import learn_relations

        with progress_bar("Exploring worlds", len(loaded.worlds), progress) as advance:
            graph, met = learn_relations(loaded.worlds, folder.origin.goals, folder.origin.settings["seed"], advance)
        return folder.finish(graph, [], met)


def _train_learner(
    loaded: Simulator[Any], folder: RunFolder, steps: int, changes: Mapping[str, Any], device: str, progress: bool
) -> Checkpoint:
    from semlens.models.hardware import choose_device
    from semlens.navigation.learners import plots
    from semlens.navigation.learners.catalogue import make_learner, weights_of
    from semlens.navigation.learners.course import Course

    origin, seed = folder.origin, folder.origin.settings["seed"]
    changes = {**folder.settings(), **changes}
    learner = make_learner(origin.agent, origin.sort, origin.names, changes, seed).to(choose_device(device))
    origin.settings |= {"steps": steps, "learner": msgspec.structs.asdict(learner.settings)}
    senses: dict[str, Any] = {"sensors": learner.sensors, "starts": "showing" if learner.approaches else "any"}
    many = simulator(
        loaded.worlds, learner.settings.environments, goals=origin.goals, **senses if origin.sort == "indoor" else {}
    )
    course = Course(learner, many, steps, seed)
    with folder.claimed() as (found, finished):
        if found and finished:
            return found
        log = found.origin.log if found else []
        if found:
            course.restore(found.tensors)
        else:
            with progress_bar("Preparing", course.preparing, progress and course.preparing > 0) as advance:
                course.prepare(advance)
            folder.save(course.state(), log)
        with progress_bar("Training", course.rounds, progress, course.rounds * len(log) // course.legs) as advance:
            for leg in range(len(log), course.legs):
                log.append(row := course.leg(leg, advance))
                if not all(map(math.isfinite, row.values())):
                    raise RunError(
                        f"{origin.agent} diverged by step {row['steps']:,}: its loss is not a finite number. "
                        f"Give another --out, and a --set rate below {learner.settings.rate:g}."
                    )
                folder.show({"curves.png": plots.curves(origin.agent, log)})
                folder.save(course.state(), log)
        folder.show(learner.pictures())
        return folder.finish(weights_of(learner), log, origin.goals)
