"""The training loop."""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Protocol

import torch

from semlens.core import RunError
from semlens.runtime import checkpoints, progress_bar
from semlens.training.course import Course
from semlens.training.logbook import Entry, Logbook
from semlens.training.objective import COUNTS, TERMS, Objective
from semlens.training.options import TrainingOptions
from semlens.training.team import Team

_WARM_UP = 0.05
_VALIDATIONS = 10
# A run has failed if this many steps in a row are not finite, or give nearly one answer to labels that vary.
_PATIENCE = 50
_ONE_ANSWER, _VARIED = 0.02, 0.2


# From the parts of a lesson to its loss, and a figure for each of `TERMS` and `COUNTS`.
type Scorer = Callable[..., tuple[torch.Tensor, torch.Tensor]]


class Lessons(Protocol):
    def lesson(self, number: int) -> tuple[Any, ...]: ...


class Loop:
    """Each process takes its share of a step's lessons, and all apply the summed gradient."""

    def __init__(
        self, objective: Scorer, options: TrainingOptions, named: dict[str, torch.Tensor], course: Lessons,
        validation: Course | None, team: Team,
    ) -> None:  # fmt: skip
        self._objective, self._weights, self._course, self._validation = objective, named, course, validation
        self._team, self._accelerator = team, team.accelerator
        self._steps, self._size, self._rate = options.steps or 0, options.batch_size or 0, options.learning_rate or 0
        weights = list(named.values())
        # One buffer holds every gradient, so that the processes exchange them at once.
        self._gradient = weights[0].new_zeros(sum(weight.numel() for weight in weights))
        for weight, part in zip(weights, torch.split(self._gradient, [w.numel() for w in weights]), strict=True):
            weight.grad = part.view_as(weight)
        self._adam = torch.optim.AdamW(weights, self._rate, betas=(0.9, 0.98), weight_decay=0, fused=True)
        self._optimizer = self._accelerator.prepare(self._adam)
        self._best: dict[str, torch.Tensor] = {}
        self._recent: deque[dict[str, float]] = deque(maxlen=_PATIENCE)
        self.record: dict[str, Any] = {"step": 0, "questions": 0, "seconds": 0.0, "best": None}

    def run(self, folder: Path, checkpoint: Path, seconds_between: float) -> None:
        """Train from the checkpoint, if there is one. The model ends with the weights that are to be kept."""
        self._restore(checkpoints.load(checkpoint))
        self._accelerator.wait_for_everyone()
        with ExitStack() as stack:
            log = stack.enter_context(closing(Logbook(folder, self.record["step"]))) if self._team.leads else None
            bar = progress_bar("Training", self._steps, self._team.progress, self.record["step"])
            advance, due = stack.enter_context(bar), time.monotonic() + seconds_between
            while self.record["step"] < self._steps:
                entry = self._step()
                if log:
                    log.add(entry)
                    if time.monotonic() >= due or self.record["step"] == self._steps:
                        checkpoints.save(self._state(), checkpoint)
                        log.plot()
                        due = time.monotonic() + seconds_between
                advance(self._note())
        if self._best:
            self._load(self._best)

    def summary(self) -> dict[str, Any]:
        return {
            "steps": self.record["step"],
            "questions": self.record["questions"],
            "seconds": round(self.record["seconds"], 3),
            "trained_weights": len(self._gradient),
            "processes": self._team.size,
            "best": self.record["best"],
        }

    def _step(self) -> Entry:
        step, started, team = self.record["step"], time.perf_counter(), self._team
        rate = self._rate * min((step + 1) / math.ceil(_WARM_UP * self._steps), 1 - step / self._steps)
        self._adam.param_groups[0]["lr"] = rate
        self._gradient.zero_()
        sums = self._gradient.new_zeros(len(TERMS + COUNTS))
        for number in range(step * self._size + team.rank, (step + 1) * self._size, team.size):
            with self._accelerator.autocast():
                loss, figures = self._objective(*self._course.lesson(number))
            self._accelerator.backward(loss / self._size)
            sums += figures
        self._gradient.copy_(team.total(self._gradient))
        norm = float(self._accelerator.clip_grad_norm_(self._weights.values(), 1.0))
        if math.isfinite(norm) or self._accelerator.scaler:  # A scaler skips such a step itself, and learns from it.
            self._optimizer.step()

        found = dict(zip(TERMS + COUNTS, team.total(sums).tolist(), strict=True))
        self.record["step"] += 1
        self.record["questions"] += int(found["questions"])
        self.record["seconds"] += time.perf_counter() - started
        entry = {"step": step + 1, **{name: found[name] / self._size for name in TERMS}}
        entry |= {"accuracy": found["right"] / found["labelled"], "learning_rate": rate, "gradient_norm": norm}
        if found["polar"]:
            entry["yes_rate"] = found["said_yes"] / found["polar"]
        self._watch(found | {"finite": math.isfinite(found["loss"] if self._accelerator.scaler else norm)})
        if self._validation and (step + 1) * _VALIDATIONS // self._steps > step * _VALIDATIONS // self._steps:
            entry["validation_accuracy"] = self._validate(self._validation)
        return {name: round(value, 8) for name, value in entry.items() if math.isfinite(value)}

    def _validate(self, course: Course) -> float:
        """The accuracy on the validation lessons. The weights are set aside if it is the best so far."""
        sums = self._gradient.new_zeros(len(TERMS + COUNTS))
        for number in range(self._team.rank, len(course.images), self._team.size):
            with torch.no_grad(), self._accelerator.autocast():
                sums += self._objective(*course.lesson(number))[1]
        found = dict(zip(TERMS + COUNTS, self._team.total(sums).tolist(), strict=True))
        accuracy = float(found["right"] / found["labelled"])
        if self.record["best"] is None or accuracy >= self.record["best"]["accuracy"]:
            self.record["best"] = {"step": self.record["step"], "accuracy": accuracy}
            self._best = {name: weight.detach().to("cpu", copy=True) for name, weight in self._weights.items()}
        return accuracy

    def _watch(self, found: dict[str, float]) -> None:
        self._recent.append(found)
        if len(self._recent) < min(_PATIENCE, self._steps):
            return
        advice = "Train into another --out with a lower --learning-rate"
        tunes = isinstance(self._objective, Objective)  # A recipe has no other option that would help.
        if not self._sum("finite"):
            raise RunError(
                f"The loss is not finite at step {self.record['step']}. {advice}{', or --dtype float32' * tunes}."
            )
        said, due = (self._sum(name) / (self._sum("polar") or 1) for name in ("said_yes", "labelled_yes"))
        is_settled = self.record["step"] >= max(2 * _PATIENCE, self._steps / 4)
        if is_settled and min(said, 1 - said) < _ONE_ANSWER and min(due, 1 - due) > _VARIED:
            raise RunError(
                f"Training has collapsed: at step {self.record['step']}, the model says {'yes' if said > 0.5 else 'no'}"
                f" to nearly everything. {advice}{', or a lower --constraint-weight' * tunes}."
            )

    def _sum(self, name: str) -> float:
        return sum(found[name] for found in self._recent)

    def _note(self) -> str:
        return f"loss {self._sum('loss') / len(self._recent) / self._size:.3f}"

    def _state(self) -> checkpoints.State:
        tensors, scaler = {"weights": self._weights, "best": self._best}, self._accelerator.scaler
        for name, weight in self._weights.items():
            for key, value in self._adam.state.get(weight, {}).items():
                tensors.setdefault(f"adam.{key}", {})[name] = value
        return checkpoints.State(tensors, self.record | {"scaler": scaler and scaler.state_dict()})

    @torch.no_grad()
    def _load(self, weights: dict[str, torch.Tensor]) -> None:
        for name, weight in self._weights.items():
            weight.copy_(weights[name])

    def _restore(self, state: checkpoints.State | None) -> None:
        if state is None:
            return
        self._load(state.tensors.pop("weights"))
        self._best = state.tensors.pop("best", {})
        for group, named in state.tensors.items():
            for name, weight in self._weights.items():
                self._adam.state[weight][group.removeprefix("adam.")] = named[name].to(weight.device)
        if (scale := state.values.pop("scaler")) and self._accelerator.scaler:
            self._accelerator.scaler.load_state_dict(scale)
        self.record = state.values
