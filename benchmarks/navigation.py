"""`frontier` and `lens` indoors, on houses that neither the priors nor any setting has seen.

python benchmarks/navigation.py DATA/search
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import semlens
from semlens.navigation import load_worlds
from semlens.navigation.checkpoints import Checkpoint, shipped

NOISES = {
    "no noise": {},
    "segmentation 0.1": {"segmentation_noise": 0.1},
    "odometry 0.05": {"odometry_noise": 0.05},
    "both": {"segmentation_noise": 0.1, "odometry_noise": 0.05},
}


def compared(title: str, worlds: Any, folder: Path, agents: dict[str, dict[str, Any]], **settings: Any) -> None:
    """Each agent's figures, and its SPL over the first's with an interval from resampling the worlds."""
    first = None
    for name, own in agents.items():
        result = semlens.nav_eval(worlds, name.partition(",")[0], out=folder / "played", **own, **settings)
        rows = list(map(json.loads, (folder / "played").read_text().splitlines()))
        places = np.unique([row["world"] for row in rows], return_inverse=True)[1]
        sums = np.bincount(places, [row["success"] * row["shortest"] / row["steps"] for row in rows])
        first = sums if first is None else first
        draws = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
        low, high = np.percentile(sums[draws].sum(1) / first[draws].sum(1), [2.5, 97.5])
        figures = ", ".join(f"{key} {result[key]:.3f}" for key in ("sr", "spl", "as", "ms", "ar"))
        ratio = f"{sums.sum() / first.sum():.2f}x ({low:.2f}-{high:.2f})"
        print(f"{title}, {result['episodes']} episodes, {name}: {figures}, {ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, both = parser.parse_args().data, {"frontier": {}, "lens": {}}
    houses, (origin, graph) = load_worlds(f"{data}/procthor/houses_large.jsonl.gz:50-99"), shipped("lens", "indoor")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Checkpoint(origin, graph | {"edges": 0 * graph["edges"]}).save(folder / "flat")
        for title, noise in NOISES.items():
            flat = {} if noise else {"lens, no edges": {"checkpoint": folder / "flat"}}
            compared(title, houses, folder, both | flat, count=500 if noise else 1000, **noise)

        # A goal's row is all that was learned about it as a goal.
        held, kept = origin.goals[::4], np.arange(len(origin.goals)) % 4 > 0
        origin.goals = tuple(goal for goal in origin.goals if goal not in held)
        Checkpoint(origin, {key: rows[kept] for key, rows in graph.items()}).save(folder / "fewer")
        compared(
            "every fourth goal",
            houses,
            folder,
            both | {"lens, unseen": {"checkpoint": folder / "fewer"}},
            goals=held,
            count=500,
        )
        for split in ("ssso", "ssuo", "usso", "usuo"):
            compared(
                split, data / "ithor", folder, both, episodes=data / f"ithor/episodes_{split}.txt.gz", max_steps=100
            )


if __name__ == "__main__":
    main()
