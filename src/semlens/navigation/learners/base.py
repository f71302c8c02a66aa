"""What every learner is: something that acts in many episodes at once, and learns from each step."""

from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from semlens.navigation.compiling import Array
from semlens.navigation.learners.networks import Values
from semlens.navigation.learners.replay import Replay
from semlens.navigation.learners.senses import Seen, Shape, sense
from semlens.navigation.simulation import Observation, Simulator

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=1, le=4096)]
_GRADIENT_NORM = 40.0


class Settings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Spans of time are shares of the run."""

    environments: Count = 64
    width: Count = 128
    # Indoors; a grid has one.
    frames: Count = 1
    discount: Share = 0.98
    # Adam's, which falls to a tenth of this by the end.
    rate: Share = 3e-3
    # Over this span, starts move out from beside the goal to everywhere.
    curriculum: Share = 0.1
    # A training episode is cut after so many steps, so that one that is stuck does not crowd out the others.
    cut: Count = 60


class ReplaySettings(Settings, kw_only=True):
    batch: Count = 256
    # Steps whose outcome is taken as it was, before a value stands in for the rest.
    lookahead: Count = 5
    # The weight of advantage learning. At 0 the update is plain Q-learning.
    gap: Share = 0.6
    capacity: Annotated[int, msgspec.Meta(ge=1, le=10**7)] = 50_000
    # Updates between copies to the target networks. There is one update for each step of all environments.
    copy_every: Count = 10
    # The chance of a random choice falls from 1 to `epsilon` over `exploring`, and stays there in tests.
    epsilon: Share = 0.1
    exploring: Share = 0.2

    def __post_init__(self) -> None:
        if self.capacity < (least := self.environments * (self.lookahead + 1)):
            raise ValueError(f"capacity must be at least {least}, to hold the lookahead of each environment")


class Learner[S: Settings](nn.Module):
    """`progress` runs from 0 to 1 over a training run, and is 1 in tests."""

    defaults: ClassVar[Settings]
    indoors_only: ClassVar[bool] = False
    sensors: ClassVar[tuple[str, ...]] = ("depth", "semantic")
    # Whether it is made for starts that show the goal.
    approaches: ClassVar[bool] = False
    clips: ClassVar[bool] = True

    def __init__(self, shape: Shape, settings: S) -> None:
        super().__init__()
        self.shape, self.settings, self.progress = shape, settings, 1.0
        self.replay = Replay(getattr(settings, "capacity", 1))
        self.notes = defaultdict[str, list[Tensor]](list)
        self.optimiser: torch.optim.Optimizer

    def begin(self, count: int, rng: np.random.Generator) -> None:
        """So many episodes are about to begin."""
        self.rng, self.device = rng, next(self.parameters()).device
        self._seen: Seen | None = None

    def act(self, observation: Observation, fresh: Array) -> Array:
        """`fresh` marks the episodes that have just begun."""
        self.seen = self._seen = self.perceive(observation, self._seen, fresh)
        with torch.no_grad():
            self.actions = self.choose(self.tensors(self.seen), fresh)
        return self.actions

    def perceive(self, observation: Observation, before: Seen | None, fresh: Array) -> Seen:
        return sense(self.shape, observation, before, fresh)

    def choose(self, seen: Any, fresh: Array) -> Array:
        raise NotImplementedError

    def remembered(self) -> dict[str, Array]:
        """What to keep of the last `act`."""
        return self.seen._asdict() | {"action": self.actions}

    def learn(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> None:
        """From the last `act`. Where an episode has ended, `after` and the simulator are already in the next."""
        raise NotImplementedError

    def prepare(self, simulator: Simulator[Any], batches: int, advance: Callable[[], None]) -> None:
        """Any work before the run, with as many batches of views as the setting `views` asks for."""

    def pictures(self) -> dict[str, bytes]:
        """Of what it has learned, by file name."""
        return {}

    def tensors(self, seen: Seen) -> SimpleNamespace:
        return SimpleNamespace({name: self.tensor(own) for name, own in seen._asdict().items()})

    def tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    @property
    def rate(self) -> float:
        return self.settings.rate * (1 - 0.9 * self.progress)

    def descend(self, **losses: Tensor) -> None:
        torch.autograd.backward(list(losses.values()))
        [group] = self.optimiser.param_groups
        group["lr"] = self.rate
        if self.clips:
            nn.utils.clip_grad_norm_(group["params"], _GRADIENT_NORM, foreach=True)
        self.optimiser.step()
        for weights in group["params"]:
            weights.grad = None
        for name, loss in losses.items():
            self.notes[name].append(loss.detach())

    def drawn(self, weights: Array) -> Array:
        """A column of each row, by weight."""
        sums = weights.cumsum(1)
        return np.asarray((sums <= self.rng.random(len(sums))[:, None] * sums[:, -1:]).sum(1))

    def sampled(self, logits: Tensor) -> Array:
        return self.drawn(logits.double().softmax(1).cpu().numpy())


class ReplayLearner[S: ReplaySettings](Learner[S]):
    """One that keeps its steps, and after each descends on the `losses` of a batch of them."""

    # A cross-entropy's slope is at most 1, so these gradients stay far below the limit.
    clips = False

    def losses(self, now: Any, then: Any, last: Any) -> dict[str, Tensor]:
        raise NotImplementedError

    def learn(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> None:
        self.replay.add(**self.remembered(), found=found, cut=cut)
        if len(self.replay) > 16 + self.settings.lookahead:
            now, then, last = self.replay.sample(self.settings.batch, self.settings.lookahead, self.rng, self.device)
            if len(now.action):
                self.improve(now, then, last)
        if len(self.replay) % self.settings.copy_every == 0:
            for values in (module for module in self.modules() if isinstance(module, Values)):
                values.target.load_state_dict(values.online.state_dict())

    def improve(self, now: Any, then: Any, last: Any) -> None:
        self.descend(**self.losses(now, then, last))

    def targets(self, last: Any, values: Tensor) -> Tensor:
        """What a step was worth, given the values of the states that the lookahead ended in."""
        return torch.pow(self.settings.discount, last.waited) * torch.where(last.won, 1, values)

    def wavering(self, count: int, began: float = 0) -> Array:
        """Which of so many choices are made at random, for a policy that has learned since `began`."""
        left = 1 - min(max(self.progress - began, 0) / (self.settings.exploring or 1e-9), 1) if self.training else 0
        return self.rng.random(count) < self.settings.epsilon + (1 - self.settings.epsilon) * left

    def mostly(self, values: Tensor, random: Array) -> Array:
        """The best actions, but random ones where marked."""
        return np.where(random, self.rng.integers(values.shape[1], size=len(random)), values.argmax(1).cpu().numpy())
