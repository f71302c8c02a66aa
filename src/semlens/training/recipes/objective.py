"""The losses of LOL, MUTANT and the geometry tasks, on one image's lesson."""

from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor, nn
from torch.nn import functional

from semlens.core import And, Formula, Not, Or
from semlens.core.formula import Junction
from semlens.models.small.network import NO, YES, Network, Output, perceptron
from semlens.models.small.sight import Sight
from semlens.training import losses
from semlens.training.lessons import Lesson, Place
from semlens.training.objective import figures_of
from semlens.training.recipes.lessons import answer_of
from semlens.training.recipes.settings import LOL, Answering, Geometry, Mutant
from semlens.training.shelf import Shelf

# The paper's bins of a difference along an axis: seven edges of each sign, evenly spaced in their logarithm.
_EDGES = 1.08 ** torch.linspace(-100, 0, 7)
_BINS = 2 * len(_EDGES) + 1


class RecipeObjective(nn.Module):
    """It owns the heads that only training needs."""

    def __init__(self, recipe: Answering, network: Network, sight: Sight, shelf: Shelf) -> None:
        super().__init__()
        self.network, self._recipe, self._sight, self._shelf = network, recipe, sight, shelf
        config, self._places = network.config, {answer: place for place, answer in enumerate(network.config.answers)}
        if isinstance(recipe, Mutant):
            self.projection = losses.AnswerProjection(config.width, config.size, config.width)
        if isinstance(recipe, Geometry):
            self.centroid, self.relative = nn.Linear(config.width, 3), perceptron(config.width, config.width, 3 * _BINS)
            self.edges: Tensor = nn.Buffer(torch.cat([-_EDGES.flip(0), _EDGES]))

    def forward(self, lesson: Lesson, picture: str = "", anchors: Sequence[object] = ()) -> tuple[Tensor, Tensor]:
        tasks, device, recipe = lesson.tasks, self.network.word_mean.device, self._recipe
        pictures = list(dict.fromkeys(task.picture for task in tasks))
        patches = torch.stack([self._shelf.features(name)["patches"] for name in pictures]).to(device)
        shown = [pictures.index(task.picture) for task in tasks] + [0] * len(lesson.places)
        texts = self._sight.read([task.prompt for task in tasks] + [place[0] for place in lesson.places], device)
        whole: Output = self.network(patches, torch.tensor(shown, device=device), texts)
        output = Output(*(own[: len(tasks)] for own in whole))

        # An answer that it cannot give counts as wrong, and teaches nothing.
        labels = torch.tensor([self._places.get(answer_of(task) or "", -1) for task in tasks], device=device)
        known, extra = labels >= 0, output.answers.new_zeros(())
        answers = functional.cross_entropy(
            output.answers, labels, ignore_index=-1, reduction="sum"
        ) / known.sum().clamp(1)
        if isinstance(recipe, LOL):
            extra = self._lol(recipe, lesson, output, labels)
        elif isinstance(recipe, Mutant) and known.any():
            extra = self._mutant(recipe, lesson, output, labels)
        elif isinstance(recipe, Geometry) and lesson.places:
            extra = self._geometry(recipe, lesson.places, whole.features[len(tasks) :])

        polar, says_yes = (labels == YES) | (labels == NO), output.yes > 0.5
        right = torch.where(polar, says_yes == (labels == YES), output.answers.argmax(1) == labels)
        counts = [len(tasks), sum(answer_of(task) is not None for task in tasks), right.sum()]
        return figures_of(
            [answers + extra, answers, extra, 0, *counts, polar.sum(), says_yes[polar].sum(), (labels == YES).sum()]
        )

    def _types(self, output: Output, labels: Tensor) -> Tensor:
        types = torch.where(labels >= 0, self.network.answer_types[labels], -1)
        return functional.cross_entropy(output.types, types, ignore_index=-1, reduction="sum") / len(types)

    def _lol(self, recipe: LOL, lesson: Lesson, output: Output, labels: Tensor) -> Tensor:
        constraint, joining = lesson.constraint, dict[int, set[type]]()
        for rule in constraint.rules:
            joining.setdefault(rule.target, _connectives(rule.formula))
        found = (joining.get(place, set()) for place in range(len(labels)))
        wanted = output.connectives.new_tensor([[And in own, Or in own, Not in own, not own] for own in found])
        total = recipe.question_attention * self._types(output, labels)
        total = total + recipe.logic_attention * functional.binary_cross_entropy_with_logits(output.connectives, wanted)
        return total + recipe.frechet * losses.FrechetCompatibility().forward(output.yes, constraint)

    def _mutant(self, recipe: Mutant, lesson: Lesson, output: Output, labels: Tensor) -> Tensor:
        known, network = labels >= 0, self.network
        said = self.projection.project_features(output.features)
        gold = self.projection.project_answers(functional.normalize(network.answer_vectors - network.word_mean))
        total = recipe.type_exposure * self._types(output, labels)
        total = total + recipe.projection * losses.answer_projection(said[known], gold, labels[known]).mean()
        # A mutant is tied to its original by a rule, or asks the same of another picture.
        tasks = lesson.tasks
        pairs = {(task.parent, place) for place, task in enumerate(tasks) if task.parent is not None}
        pairs |= {(a, b) for a, b in combinations(range(len(tasks)), 2) if tasks[a].prompt == tasks[b].prompt}
        both = labels.new_tensor(sorted(pairs)).view(-1, 2)
        both = both[known[both].all(1)]
        consistency = losses.PairwiseConsistency().forward(
            *gold.detach()[labels[both]].unbind(1), *said[both].unbind(1)
        )
        return total + recipe.pairwise * consistency

    def _geometry(self, recipe: Geometry, places: Sequence[Place], features: Tensor) -> Tensor:
        """Each thing is named to the network, which must say where it is, and where from each other one."""
        truth = features.new_tensor([[x, y, torch.nan if z is None else z] for _, x, y, z in places])
        errors = (self.centroid(features) - 4 * truth.nan_to_num())[truth.isfinite()]
        total: Tensor = recipe.centroid * errors.square().mean()
        if len(places) > 1:
            first, second = (1 - torch.eye(len(places), device=features.device)).nonzero().T
            apart, logits = truth[first] - truth[second], self.relative(features[first] - features[second])
            bins = torch.bucketize(apart, self.edges)[apart.isfinite()]
            total = total + recipe.relative * functional.cross_entropy(
                logits.view(-1, 3, _BINS)[apart.isfinite()], bins
            )
        return total


def _connectives(formula: Formula[int]) -> set[type]:
    inner = formula.operands if isinstance(formula, Junction) else [formula.operand] if isinstance(formula, Not) else []
    return {type(formula)}.union(*map(_connectives, inner)) if inner else set()
