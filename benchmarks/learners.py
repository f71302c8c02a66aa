"""Train each learned agent and its baselines with one step budget a table, and print a row for each.

    python benchmarks/learners.py DATA/search RUNS grid house houses ithor approach recognise

Runs are kept in RUNS, so the command continues where it stopped. `--agents` takes a part of a table.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import semlens
from semlens.navigation import Episode, load_worlds
from semlens.navigation.agents.names import LEARNERS
from semlens.navigation.envs import simulator
from semlens.navigation.playing import chosen_episodes

SIX = ["sofa", "bed", "fridge", "garbage can", "laptop", "dresser"]
UNSEEN = ["armchair", "bowl", "desk lamp", "laptop", "mug", "statue", "toaster", "toilet", "tv stand", "vase"]
# The paper's unseen objects, less the three that it also trains on in other types of room.
UNSEEN_IN_ITHOR = ["apple", "microwave", "mirror", "mug", "soap bar", "toaster", "towel"]
GRG = ["hrl-grg", "hrl-grg-relation", "hrl-grg-termination", "hrl-grg-high-level"]
# With the settings that did best in training houses. HRL-GRG has four frames too.
FLAT = ["a2c,frames=4,entropy=0.001", "scene-priors,frames=4,entropy=0.001", "dqn,frames=4"]
HIEM = ["hiem", "hiem-proxy", "hiem-low", "hiem-term"]


class Table(NamedTuple):
    """A name in `agents` may have settings after commas."""

    agents: list[str]
    training: dict[str, Any]
    tests: dict[str, dict[str, Any]]


def drawn(worlds: Any, count: int, **settings: Any) -> list[Episode]:
    return chosen_episodes(simulator(worlds, 1, **settings), None, count, 0)[0]


def table(name: str, data: Path) -> Table:
    houses, others = (f"{data}/procthor/houses_small_{split}.jsonl.gz" for split in ("train", "val"))
    if name == "grid":
        lists = {
            own: data / f"gridworld/maps_16X16_v6_valid_{own}.txt" for own in ("seengoals", "unseengoals", "total")
        }
        tests = {own: {"worlds": data / "gridworld", "episodes": path} for own, path in lists.items()}
        return Table([*GRG, "h-dqn", "dqn", "random"], {"worlds": f"{data}/gridworld:100", "steps": 1_000_000}, tests)
    if name in ("house", "recognise"):
        house = load_worlds(f"{others}:1")
        tests = {"": {"worlds": house, "episodes": drawn(house, 100, goals=SIX), "max_steps": 500}}
        if name == "recognise":
            agents = ["perceiver", "perceiver,reward=area", "perceiver,reward=sparse"]
            return Table(agents, {"worlds": house, "goals": SIX, "steps": 400_000}, tests)
        agents = [*HIEM, "h-dqn", "option-critic", "dqn", "a2c", "random", "oracle"]
        return Table(agents, {"worlds": house, "goals": SIX, "steps": 2_000_000}, tests)
    if name == "ithor":
        rooms = load_worlds(data / "ithor")
        seen = [room for room in rooms if int(room.name.removeprefix("FloorPlan")) % 100 <= 20]
        lists = {own: data / f"ithor/episodes_{own}.txt.gz" for own in ("ssso", "ssuo", "usso", "usuo")}
        tests = {own: {"worlds": rooms, "episodes": path, "max_steps": 100, "seed": 1} for own, path in lists.items()}
        training = {"worlds": seen, "hold_out": UNSEEN_IN_ITHOR, "steps": 1_000_000}
        return Table(["hrl-grg", *FLAT, "random"], training, tests)

    places = {"seen": load_worlds(f"{houses}:100"), "unseen": load_worlds(others)}
    goals = {"seen": sorted({goal for own in places["seen"] for goal in own.goals} - set(UNSEEN)), "unseen": UNSEEN}
    starts, limit = ("showing", 100) if name == "approach" else ("hidden", 500)
    tests = {
        f"{where} houses, {what} goals": {
            "worlds": worlds,
            "episodes": drawn(worlds, 300, goals=own, starts=starts),
            "max_steps": limit,
            "seed": 1,
        }
        for where, worlds in places.items()
        for what, own in goals.items()
    }
    training = {"worlds": places["seen"], "hold_out": UNSEEN}
    if name == "approach":
        return Table(["gaple", "gaple,views=0", "random"], training | {"steps": 600_000}, tests)
    return Table(["hrl-grg", *FLAT, "hrl-grg-relation", "random"], training | {"steps": 1_500_000}, tests)


def rows(own: Table, agents: list[str], runs: Path) -> Iterator[str]:
    for name in agents:
        (agent, *changes), cells, checkpoint = name.split(","), [], None
        if agent in LEARNERS:
            settings, checkpoint = dict(change.split("=") for change in changes), runs / name
            log = semlens.nav_train(agent=agent, out=checkpoint, settings=settings, **own.training)["log"]
            cells.append(f"{sum(row['seconds'] for row in log):.0f} s")
        for title, test in own.tests.items():
            result = semlens.nav_eval(agent=agent, checkpoint=checkpoint, **test)
            figures = (f"{key} {result[key]:.3f}" for key in ("sr", "spl", "as", "ms", "ar") if result[key] is not None)
            cells.append(" ".join([title, *figures]))
        yield " | ".join([name, *cells])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("tables", nargs="+", choices=["grid", "house", "houses", "ithor", "approach", "recognise"])
    parser.add_argument("--agents", nargs="+")
    arguments = parser.parse_args()
    for name in arguments.tables:
        own = table(name, arguments.data)
        for row in rows(own, arguments.agents or own.agents, arguments.runs / name):
            print(name, "|", row, flush=True)


if __name__ == "__main__":
    main()
