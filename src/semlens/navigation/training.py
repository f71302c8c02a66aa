"""`nav train`."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.navigation.agents.choosing import TRAINED
from semlens.navigation.agents.grid_lens import learn_grid_relations
from semlens.navigation.checkpoints import NAME, Checkpoint, Origin
from semlens.navigation.envs import simulator
from semlens.navigation.playing import check_seed
from semlens.navigation.worlds.grid import UNSEEN_GOALS
from semlens.navigation.worlds.kinds import FIXTURES
from semlens.navigation.worlds.loading import File, Worlds
from semlens.runtime import progress_bar


def nav_train(
    worlds: Worlds,
    agent: str,
    out: File,
    *,
    hold_out: Sequence[str] | None = None,
    seed: int = 0,
    assets: File | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Train an agent, and write it to a folder. The goals of `hold_out` are never targets."""
    if agent not in TRAINED:
        raise InputError(f"There is no agent {agent!r:.80} to train. Choose from: {', '.join(TRAINED)}.")
    check_seed(seed)
    if (folder := Path(out)).exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{out} exists, and is not an empty folder. Choose another --out.")
    began, loaded = time.perf_counter(), simulator(worlds, 1, assets=assets, goals=hold_out)
    held = loaded.goals or (UNSEEN_GOALS if loaded.sort == "grid" and hold_out is None else ())
    goals = [name for name in loaded.names if name not in (*held, *FIXTURES)]
    if loaded.sort == "grid":
        tensors = learn_grid_relations(loaded.worlds)
    else:
        from semlens.navigation.agents.learning import learn_relations

        with progress_bar("Exploring worlds", len(loaded.worlds), progress) as advance:
            tensors, goals = learn_relations(loaded.worlds, goals, seed, advance)
    digests = tuple(world.digest for world in loaded.worlds)
    Checkpoint(Origin(agent, loaded.sort, loaded.names, tuple(goals), digests, {"seed": seed}), tensors).save(
        folder / NAME
    )
    return {
        "out": os.fspath(out),
        "agent": agent,
        "worlds": len(digests),
        "goals": goals,
        "seconds": round(time.perf_counter() - began, 1),
    }
