"""The loss of one lesson: its labels, its constraints and its anchors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from semlens.models import Turn
from semlens.models.learning import Learner
from semlens.training import losses
from semlens.training.anchors import Anchor, drift
from semlens.training.lessons import Lesson, Task
from semlens.training.options import TrainingOptions
from semlens.training.shelf import Shelf

TERMS = ("loss", "answers", "constraints", "retention")
COUNTS = ("questions", "labelled", "right", "polar", "said_yes", "labelled_yes")


def figures_of(figures: Sequence[Any]) -> tuple[Tensor, Tensor]:
    """The loss, which is the first of `TERMS` and `COUNTS`, and all of them as one tensor."""
    loss = figures[0]
    return loss, torch.stack([torch.as_tensor(f, dtype=loss.dtype, device=loss.device).detach() for f in figures])


@dataclass(frozen=True)
class Objective:
    """`weights` are those of the model's own noes and yeses."""

    learner: Learner
    shelf: Shelf
    options: TrainingOptions
    weights: tuple[float, float] = (1.0, 1.0)

    def __call__(self, lesson: Lesson, picture: str = "", anchors: Sequence[Anchor] = ()) -> tuple[Tensor, Tensor]:
        """The loss, and a figure for each of `TERMS` and `COUNTS`. The anchors are about `picture`."""
        tasks = lesson.tasks
        rows = self._rows([*((task.picture, task.turn) for task in tasks), *((picture, a.turn) for a in anchors)])
        yes, no = self.learner.reader.sides(torch.stack([row[0] for row in rows[: len(tasks)]]))
        chances = torch.sigmoid(yes - no)
        truths = torch.tensor([bool(task.label) for task in tasks], device=yes.device)
        costs, right = -torch.where(truths, yes, no), (yes > no) == truths
        for place, task in enumerate(tasks):
            if task.reply:
                reply = torch.tensor(task.reply, device=yes.device)
                costs[place] = -rows[place].gather(1, reply[:, None]).sum()
                right[place] = (rows[place].argmax(1) == reply).all()

        labelled = [place for place, task in enumerate(tasks) if task.reply or task.label is not None]
        answers = self._mean(costs * costs.new_tensor(list(map(self._weight, tasks))), tasks, labelled)
        constraints, retention = self._constraints(lesson, chances, truths), answers.new_zeros(())
        if anchors:
            retention = torch.stack(list(map(drift, anchors, rows[len(tasks) :], strict=True))).mean()
        loss = answers + self.options.constraint_weight * constraints + self.options.retention * retention

        polar = [place for place in labelled if not tasks[place].reply]
        figures = [loss, answers, constraints, retention, len(tasks), len(labelled), right[labelled].sum()]
        figures += [len(polar), (yes > no)[polar].sum(), truths.sum()]
        return figures_of(figures)

    def _rows(self, turns: Sequence[tuple[str, Turn]]) -> list[Tensor]:
        """The log-probabilities of each turn's rows. All the turns about a picture pass together."""
        rows: dict[int, Tensor] = {}
        for picture in dict.fromkeys(name for name, _ in turns):
            own = {place: turn for place, (name, turn) in enumerate(turns) if name == picture}
            logits = self.learner.recall(self.shelf.features(picture)).follow(list(own.values()))
            split = torch.split(logits.float().log_softmax(-1), [turn.rows for turn in own.values()])
            rows.update(zip(own, split, strict=True))
        return [rows[place] for place in range(len(turns))]

    def _weight(self, task: Task) -> float:
        return self.weights[task.label] if task.guessed and task.label is not None and task.parent is None else 1.0

    def _mean(self, costs: Tensor, tasks: Sequence[Task], labelled: list[int]) -> Tensor:
        if self.options.sdro is None:
            return costs[labelled].mean()
        plain = [place for place in labelled if tasks[place].parent is None]
        derived = [place for place in labelled if tasks[place].parent is not None]
        parents, families = [tasks[place].parent for place in derived], [tasks[place].family for place in derived]
        mode: losses.Mode = "sample" if self.options.sdro == "sample" else "group"
        return losses.SDRO(mode).forward(costs[plain], costs[derived], parents, families)

    def _constraints(self, lesson: Lesson, chances: Tensor, truths: Tensor) -> Tensor:
        total, names = chances.new_zeros(()), self.options.losses
        if not (names and lesson.rules):
            return total
        constraint = lesson.constraint
        if "frechet" in names:
            total = total + losses.frechet_compatibility(chances, constraint).mean()
        if "violation" in names:
            total = total + losses.constraint_violation(chances, constraint).mean()
        known = [pair for pair in losses.pairs(constraint) if None not in (lesson.tasks[i].label for i in pair)]
        if "pairwise" in names and known:
            # An answer's vector has one axis for yes and one for no.
            gold, said = (torch.stack([p, 1 - p], -1)[torch.tensor(known)] for p in (truths.float(), chances))
            total = total + losses.pairwise_consistency(*gold.unbind(1), *said.unbind(1)).mean()
        return total
