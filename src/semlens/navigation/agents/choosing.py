"""Agents by name, each with what it has learned."""

from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semlens.core import InputError
from semlens.navigation.agents.base import Agent, Oracle, RandomAgent, Seed
from semlens.navigation.agents.frontier import Frontier
from semlens.navigation.agents.grid_frontier import GridFrontier
from semlens.navigation.agents.grid_lens import DISTANCES, GridLens
from semlens.navigation.agents.lens import Lens
from semlens.navigation.agents.names import LEARNERS, TRAINED, UNTRAINED
from semlens.navigation.agents.relations import GROUNDS, row_of
from semlens.navigation.checkpoints import Checkpoint, read_checkpoint, shipped
from semlens.navigation.simulation import Simulator
from semlens.navigation.worlds.grid import GridWorld
from semlens.navigation.worlds.indoor import JUDGED_SIZE
from semlens.navigation.worlds.loading import File, Worlds, load_worlds

if TYPE_CHECKING:
    from semlens.navigation.learners.base import Learner


class Entrant:
    """An agent, or its name, in some worlds. `known` is what it has learned; for one that is not trained it is what
    lens has, which tells seen from unseen. `settings` are the environment's."""

    def __init__(
        self, agent: str | Agent, worlds: Worlds, checkpoint: File | None, knowledge: Any, settings: dict[str, Any]
    ) -> None:
        if isinstance(agent, str) and agent not in UNTRAINED + TRAINED:
            raise InputError(f"There is no agent {agent!r:.80}. Choose from: {', '.join(UNTRAINED + TRAINED)}.")
        self.agent, self.name = agent, agent if isinstance(agent, str) else type(agent).__name__
        self.worlds, self._knowledge = load_worlds(worlds, settings.get("assets")), None
        if knowledge:
            from semlens.knowledge.sources import load_knowledge

            self._knowledge = load_knowledge(knowledge)
        sort, trained = "grid" if isinstance(self.worlds[0], GridWorld) else "indoor", agent in TRAINED
        self.known = (
            read_checkpoint(Path(checkpoint)) if checkpoint else shipped(self.name if trained else "lens", sort)
        )
        origin = self.known.origin
        if origin.sort != sort or (trained and origin.agent != agent):
            raise InputError(
                f"{checkpoint} holds {origin.agent} for {origin.sort} worlds, not {self.name} for {sort} ones."
            )
        if agent == "lens" and not _is_graph(self.known):
            raise InputError(f"The weights in {checkpoint} do not fit lens. Train it again.")

        self.settings: dict[str, Any] = {}
        if self.learner and sort == "indoor":
            self.settings = {
                "sensors": self.learner.sensors,
                "starts": "showing" if self.learner.approaches else "hidden",
            }
        self.settings |= {name: own for name, own in settings.items() if own is not None}
        if self.learner and settings.get("size") not in (None, JUDGED_SIZE):
            raise InputError(f"{self.name} is made for views of size {JUDGED_SIZE}. Leave out the size.")
        needed = self.learner.sensors if self.learner else ("depth", "semantic") * (agent in ("frontier", "lens"))
        if lacking := set(needed).difference(self.settings.get("sensors", needed)):
            raise InputError(f"{self.name} needs the sensor {min(lacking)}. Add it, or leave out the sensors.")

    @cached_property
    def learner(self) -> Learner[Any] | None:
        if self.agent not in tuple(LEARNERS):
            return None
        from semlens.navigation.learners.catalogue import restored

        return restored(self.known)

    @property
    def chancy(self) -> bool:
        """Whether it draws at random."""
        return self.agent == "random" or self.learner is not None

    def settings_for(self, drawn: bool) -> dict[str, Any]:
        """Episodes that are drawn for an agent that was trained on chosen goals have those."""
        chosen = drawn and self.known.origin.settings.get("chosen")
        return {"goals": self.known.origin.goals if chosen else None} | self.settings

    def player(self, simulator: Simulator[Any], seed: Seed) -> Agent:
        """Only the oracle keeps the simulator. Others get at most the names that its numbers stand for."""
        on_grid, names, known, knowledge = simulator.sort == "grid", simulator.names, self.known, self._knowledge
        if self.learner:
            from semlens.navigation.learners.playing import Alone

            return Alone(self.learner, seed)
        match self.agent:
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
        return self.agent


def _is_graph(known: Checkpoint) -> bool:
    """Compiled loops read these arrays without checking their bounds."""
    goals, names = len(known.origin.goals), len(known.origin.names)
    shapes = {name: own.shape for name, own in known.tensors.items()}
    if known.origin.sort == "grid":
        return shapes == {"ratios": (names, names, DISTANCES), "touching": (1,), "extent": (2,), "walled": (1,)}
    return goals > 0 and shapes == {"plainness": (goals,), "ground": (goals, GROUNDS), "edges": (goals, 3, names)}
