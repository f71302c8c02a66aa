"""What every recipe does around its own work: claim the folder, run the loop, and put the network in place."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import nn

from semlens.models.hardware import choose_device
from semlens.models.small import stored
from semlens.models.small.sight import Sight
from semlens.training.course import Course
from semlens.training.folder import Folder
from semlens.training.loop import Lessons, Loop, Scorer
from semlens.training.options import TrainingOptions
from semlens.training.recipes.features import KeptSight
from semlens.training.recipes.settings import Recipe, name_of
from semlens.training.team import Team


@dataclass(frozen=True)
class Run:
    """`leader` holds the folder's lock."""

    recipe: Recipe
    options: TrainingOptions
    seed: int
    folder: Folder
    team: Team
    leader: ExitStack
    encoder: str | None
    features: Path | None
    checkpoint_seconds: float

    @property
    def device(self) -> torch.device:
        return choose_device(self.team.options.device)

    @property
    def share(self) -> int:
        """The images of a step that each process takes."""
        return -(-(self.options.batch_size or 1) // self.team.size)

    def sight(self) -> Sight:
        from semlens.models.dual_encoder import DEFAULT_ENCODER

        folder = self.features or self.folder.work / "features"
        return KeptSight(self.encoder or DEFAULT_ENCODER, self.team.options.device, folder)

    def claim(self, data: Mapping[str, Any]) -> None:
        """`data` is all else that decides the result."""
        if self.team.leads:
            own = {"recipe": name_of(self.recipe), "seed": self.seed, **msgspec.structs.asdict(self.recipe)}
            own |= {name: getattr(self.options, name) for name in ("steps", "batch_size", "learning_rate")}
            self.leader.enter_context(self.folder.locked())
            self.folder.claim(own | dict(data))
        self.team.accelerator.wait_for_everyone()

    def fit(
        self, objective: Scorer, trained: nn.Module, lessons: Lessons, validation: Course | None, size: int
    ) -> dict[str, Any]:
        """`size` is the lessons a step. Returns what the summary says of the training."""
        weights = dict[str, torch.Tensor](trained.to(self.device).named_parameters())
        loop = Loop(objective, replace(self.options, batch_size=size), weights, lessons, validation, self.team)
        loop.run(self.folder.record, self.folder.checkpoint, self.checkpoint_seconds)
        return {"recipe": name_of(self.recipe), **loop.summary()}

    def publish(self, config: stored.Config, network: nn.Module, summary: Mapping[str, Any]) -> None:
        if self.team.leads:
            self.folder.write("progress", summary)
            self.folder.publish(partial(stored.save, config=config, network=network))
