"""Agents by name."""

from functools import cache
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.navigation.agents.base import Agent, Oracle, RandomAgent
from semlens.navigation.agents.frontier import Frontier
from semlens.navigation.agents.grid_frontier import GridFrontier
from semlens.navigation.agents.grid_lens import GridLens
from semlens.navigation.agents.lens import Lens
from semlens.navigation.agents.relations import row_of
from semlens.navigation.checkpoints import Checkpoint, read_checkpoint, shipped
from semlens.navigation.simulation import Simulator
from semlens.navigation.worlds.loading import File

UNTRAINED = ("random", "oracle", "frontier")
TRAINED = ("lens",)


def learned(agent: str | Agent, sort: str, checkpoint: File | None) -> Checkpoint:
    """What the agent knows, or for one that is not trained what `lens` does: that tells seen from unseen."""
    if isinstance(agent, str) and agent not in UNTRAINED + TRAINED:
        raise InputError(f"There is no agent {agent!r:.80}. Choose from: {', '.join(UNTRAINED + TRAINED)}.")
    if checkpoint is None:
        return shipped(str(agent) if agent in TRAINED else "lens", sort)
    found = read_checkpoint(Path(checkpoint))
    if found.origin.sort != sort or (agent in TRAINED and found.origin.agent != agent):
        raise InputError(
            f"{checkpoint} holds {found.origin.agent} for {found.origin.sort} worlds, not {agent} for {sort} worlds."
        )
    return found


def make_agent(
    agent: str | Agent, simulator: Simulator[Any], known: Checkpoint, seed: int, knowledge: Any = None
) -> Agent:
    """Only the oracle keeps the simulator. Others get at most the names that its numbers stand for."""
    on_grid, names = simulator.sort == "grid", simulator.names
    match agent:
        case "random":
            return RandomAgent(len(simulator.actions), seed)
        case "oracle":
            return Oracle(simulator)
        case "frontier":
            return GridFrontier() if on_grid else Frontier()
        case str():
            if on_grid:
                return GridLens(known.tensors)
            return Lens(cache(lambda goal: row_of(names[goal], names, known, knowledge)))
    return agent
