"""HRL-GRG (Ye and Yang, CVPR 2021). The high level never sees what a thing is: only its mask, scaled by how well the
graph says that it leads to the goal. So it serves for goals that were never targets."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import Count, Share
from semlens.navigation.learners.explorer import Explorer
from semlens.navigation.learners.goal_graph import SOON, Plans
from semlens.navigation.learners.hierarchy import Hierarchy, HierarchySettings
from semlens.navigation.learners.networks import Network, Values, best_valid, mask_of, value_loss
from semlens.navigation.learners.rollout import Rollout
from semlens.navigation.learners.senses import BACKGROUND, Shape
from semlens.navigation.simulation import Observation, Simulator

# Steps between two plannings over the graph, in training.
_REPLANNING = 100


class GrgSettings(HierarchySettings, kw_only=True):
    # The ablations -relation, -termination and -high-level each turn one off.
    relation: bool = True
    termination: bool = True
    high_level: bool = True
    # Without it the random node acts at random, as in the paper.
    explorer: bool = True
    rollout: Count = 8
    entropy: Share = 0.002


class HRLGRG(Hierarchy[GrgSettings]):
    defaults = GrgSettings(frames=4, epsilon=0.03, pretraining=0.1, patience=12)

    def __init__(self, shape: Shape, settings: GrgSettings) -> None:
        super().__init__(shape, settings)
        self.high = Values(Network(shape, settings.width, 1))
        self.explorer = Explorer(shape, settings.width, settings.patience) if settings.explorer else None
        self.counts: Tensor = torch.nn.Buffer(
            torch.zeros(len(shape.names), len(shape.names), SOON + 1, dtype=torch.int32)
        )

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        self._plan()
        self._rollout = Rollout(self.settings.rollout, self.settings.discount, self.settings.entropy, self.device)
        # For each pursuit: the kinds that come later on its path, and each kind's category so far.
        self._later, self._sighted = np.zeros((count, len(self.counts)), bool), np.full((count, len(self.counts)), SOON)

    def choose(self, seen: Any, fresh: Array) -> Array:
        visible, ended = self.seen.valid | self.seen.near, self.ended(fresh)
        visible[:, BACKGROUND] = False
        if self.settings.termination:
            ended |= (self._later & visible).any(1)
        if self.training:
            self._count(visible, ended, fresh)

        subgoals, rows = self.subgoal.copy(), np.flatnonzero(ended)
        if len(rows):
            subgoals[rows] = self._subgoals(seen, rows)
            self._later[rows] = self._plans.later(self.seen.goal[rows], subgoals[rows])
        self.pursue(ended, subgoals)
        if self.explorer is None:
            return self.approaching(seen)
        self._explores = (subgoals == BACKGROUND) | (subgoals == self.seen.goal)
        exploring = self.sampled(self.explorer(seen, self.tensor(self.age))[:, :-1])
        return np.where(self._explores, exploring, self.approaching(seen))

    def learn(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> None:
        super().learn(found, cut, after, simulator)
        if self.explorer is not None:
            fields = self.remembered() | {"age": self.age.copy(), "explores": self._explores}
            if steps := self._rollout.add(**fields, reward=found.astype(np.float32), found=found, cut=cut):
                outputs = self.explorer(steps, steps.age)
                self.descend(**self._rollout.losses(steps, outputs[:, :-1], outputs[:, -1], steps.explores))

    def losses(self, now: Any, then: Any, last: Any) -> dict[str, Tensor]:
        losses = {"low": self.approach_loss(now, then)}
        if self.settings.high_level and not self.pretraining:
            with torch.no_grad():
                candidates = self._values(self.high.online, last, last.valid & last.chose[:, None])
                following = torch.where(last.chose, best_valid(candidates, last.valid), last.subgoal)
                targets = self.targets(last, self._value(self.high.target, last, following).sigmoid())
            losses["high"] = value_loss(self._value(self.high.online, now, now.subgoal), targets)
        return losses

    def pictures(self) -> dict[str, bytes]:
        from semlens.navigation.learners import plots

        counts = self.counts.cpu().numpy()
        return {"graph.png": plots.graph(self.shape.names, counts, self.shape.on_grid)} if counts[1:].any() else {}

    def _subgoals(self, seen: Any, rows: Array) -> Array:
        goals, valid = self.seen.goal[rows], self.seen.valid[rows]
        part = SimpleNamespace({name: own[self.tensor(rows)] for name, own in vars(seen).items()})
        values = (
            self._values(self.high.online, part, part.valid) if self.settings.high_level else self._scores[part.goal]
        )
        weights = np.exp(self._plans.scores[goals]) * valid
        if self.explorer is None:
            return self.picked(values, part.valid, weights)
        weights[:, BACKGROUND] += 2 * weights[:, 1:].sum(1)  # The explorer learns only from its own steps.
        return np.where(valid[np.arange(len(rows)), goals], goals, self.picked(values, part.valid, weights))

    def _value(self, network: Network, seen: Any, kinds: Tensor) -> Tensor:
        scale = self._scores[seen.goal, kinds, None] if self.settings.relation else 1
        logits: Tensor = network(seen, mask_of(seen, kinds) * scale)
        return logits[:, 0]

    def _values(self, network: Network, seen: Any, wanted: Tensor) -> Tensor:
        rows, kinds = wanted.nonzero(as_tuple=True)
        each = SimpleNamespace(kinds=seen.kinds[rows], ground=seen.ground[rows], goal=seen.goal[rows])
        return torch.zeros(wanted.shape, device=self.device).index_put_(
            (rows, kinds), self._value(network, each, kinds)
        )

    def _count(self, visible: Array, ended: Array, fresh: Array) -> None:
        """Each pursuit that has ended adds one count to its edge to every kind."""
        self._sighted = np.where(
            visible & ~fresh[:, None], np.minimum(self._sighted, self.age[:, None] - 1), self._sighted
        )
        edges = (self.subgoal[ended, None] * len(self.counts) + np.arange(len(self.counts))) * (SOON + 1)
        places = self.tensor((edges + self._sighted[ended]).ravel())
        self.counts.view(-1).index_add_(0, places, torch.ones_like(places, dtype=torch.int32))
        self._sighted[ended] = SOON
        if len(self.replay) % _REPLANNING == 0:
            self._plan()

    def _plan(self) -> None:
        self._plans = Plans(self.counts.cpu().numpy())
        self._scores = self.tensor(self._plans.scores)
