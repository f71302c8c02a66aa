"""The settings of the optimisation, as users give them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from semlens.core import InputError

LOSSES = ("frechet", "violation", "pairwise")
SDRO_MODES = ("sample", "group")
MAX_STEPS = 10_000_000
# Fewer lessons than this do not teach the connectives, however few images there are.
_LEAST_LESSONS = 320
_USUAL_RANK = 16


@dataclass(frozen=True)
class TrainingOptions:
    """docs/training.md describes each setting. Those that are None follow from the data and the model."""

    steps: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    rank: int | None = None
    layers: int | None = None
    full: bool = False
    losses: str | Iterable[str] = ("frechet", "pairwise")
    constraint_weight: float = 1.0
    sdro: str | None = None
    retention: float = 1.0

    def __post_init__(self) -> None:
        listed = self.losses.split(",") if isinstance(self.losses, str) else self.losses
        names = {name.strip().lower() for name in listed} - {"none"}
        if unknown := names.difference(LOSSES):
            raise InputError(f"--losses has no loss {min(unknown)!r}. Choose from: {', '.join(LOSSES)}, or none.")
        object.__setattr__(self, "losses", [name for name in LOSSES if name in names])
        if self.sdro not in (None, *SDRO_MODES):
            raise InputError(f"--sdro cannot be {self.sdro!r}. Choose from: {', '.join(SDRO_MODES)}.")
        for name, most in (("steps", MAX_STEPS), ("batch_size", 4096), ("rank", 1024), ("layers", 1024)):
            if (value := getattr(self, name)) is not None and not 1 <= value <= most:
                raise InputError(f"--{name.replace('_', '-')} is {value}. Give 1 to {most:,}.")
        if self.full and self.rank:
            raise InputError("--full trains no adapter, and so has no --rank. Leave one of them out.")
        if self.learning_rate is not None and not 0 < self.learning_rate <= 1:
            raise InputError(f"--learning-rate is {self.learning_rate:g}. Give a small number above 0, such as 2e-4.")
        for name in ("constraint_weight", "retention"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise InputError(f"--{name.replace('_', '-')} is {value:g}. Give a weight of 0 or more.")

    @property
    def lessons(self) -> int:
        return (self.steps or 0) * (self.batch_size or 0)

    def settled(self, images: int, usual_size: int) -> TrainingOptions:
        """With a value for what the data decides."""
        size = self.batch_size or usual_size
        steps = self.steps or math.ceil(max(images, _LEAST_LESSONS) / size)
        rate = self.learning_rate or (3e-5 if self.full else 7e-4)
        rank = None if self.full else self.rank or _USUAL_RANK
        return replace(self, steps=steps, batch_size=size, learning_rate=rate, rank=rank)
