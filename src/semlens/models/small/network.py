"""The VQA network that the recipes share, with LOL's two attentions and MUTANT's gate by type.

Little data cannot teach what things look like, so the picture enters almost only by how well the frozen encoder says
that each word, and each answer, fits each patch.
"""

from typing import Annotated, Any, NamedTuple

import msgspec
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from semlens.core import Constraint
from semlens.models.small.sight import Texts, pyramid
from semlens.models.small.stored import Config, Size, Width

# The first two answers.
YES, NO = 0, 1
TYPES, CONNECTIVES = 4, 4
_SHARPNESS, _RANK = 10.0, 4


class AnswererConfig(Config, kw_only=True):
    """`size` is that of the encoder's vectors. `probes` are for adapting: each has its questions, and its rules."""

    encoder: str
    revision: str | None
    identity: str
    size: Size
    answers: Annotated[list[str], msgspec.Meta(min_length=2)]
    levels: Annotated[list[Annotated[int, msgspec.Meta(ge=1, le=9)]], msgspec.Meta(min_length=1, max_length=6)]
    width: Width
    question_attention: bool = False
    logic_attention: bool = False
    type_gate: bool = False
    adapt_steps: Annotated[int, msgspec.Meta(ge=0, le=100)] = 0
    adapt_rate: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    probes: list[tuple[list[str], list[tuple[int, Any, bool | None]]]] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        self.constraints()  # So that a faulty rule is found as the file is read.

    def constraints(self) -> list[tuple[list[str], Constraint]]:
        return [(texts, Constraint.from_json(len(texts), rules)) for texts, rules in self.probes]


class Output(NamedTuple):
    """A row for each text. All but `features` are logits."""

    features: Tensor
    answers: Tensor
    types: Tensor
    connectives: Tensor

    @property
    def yes(self) -> Tensor:
        """Its probability, beside no."""
        return torch.sigmoid(self.answers[:, YES] - self.answers[:, NO])


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class Network(nn.Module):
    def __init__(self, config: AnswererConfig) -> None:
        super().__init__()
        size, width, corners, self.config = config.size, config.width, pyramid(config.levels), config
        # Training fills these in. The encoder's pictures and words each crowd round a mean of their own.
        self.patch_mean: Tensor = nn.Buffer(torch.zeros(size))
        self.word_mean: Tensor = nn.Buffer(torch.zeros(size))
        self.answer_vectors: Tensor = nn.Buffer(torch.zeros(len(config.answers), size))
        self.answer_types: Tensor = nn.Buffer(torch.zeros(len(config.answers), dtype=torch.long))
        self.middles: Tensor = nn.Buffer(corners[:, :2] + corners[:, 2:] - 1, persistent=False)

        self.word, self.looks = nn.Linear(size, width), nn.Linear(size, _RANK, bias=False)
        self.grounding = perceptron(len(corners) + 3 + _RANK, width, width)
        self.reader = nn.GRU(width, width, batch_first=True)
        self.heed, self.trust = nn.Linear(width, 1), nn.Linear(2 * width, 1)
        self.pooled = nn.Sequential(nn.Linear(2 * width, width), nn.GELU())
        self.types, self.connectives = nn.Linear(width, TYPES), nn.Linear(width, CONNECTIVES)
        self.by_type = nn.ModuleList(perceptron(width, width, width) for _ in range(TYPES * config.question_attention))
        gated = CONNECTIVES * config.logic_attention
        self.by_connective = nn.ModuleList(perceptron(width, width, width) for _ in range(gated))
        self.logic = nn.Linear((gated + 2) * width, width) if gated else None
        self.head = nn.Linear(width, len(config.answers))
        nn.init.normal_(self.word.weight, std=0.5)

    def forward(self, patches: Tensor, shown: Tensor, texts: Texts) -> Output:
        """`patches` has those of each picture, and `shown` says which picture each text is about."""
        patches, words = normalize(patches - self.patch_mean, dim=2), normalize(texts.words - self.word_mean)
        fits = _SHARPNESS * words @ patches.mT
        where = (2 * fits).softmax(2)
        evidence = torch.cat([fits, fits.amax(2, True), 4 * where @ self.middles, where @ self.looks(patches)], 2)
        states, _ = self.reader((self.word(words) + self.grounding(evidence))[shown[:, None], texts.tokens])

        padding, rows = (texts.tokens < 0)[..., None], torch.arange(len(shown), device=shown.device)
        last = states[rows, (texts.tokens >= 0).sum(1) - 1]
        joined = torch.cat([last, states.masked_fill(padding, -1).amax(1)], 1)
        heeded = self.heed(states).masked_fill(padding, -torch.inf).softmax(1).mT @ where[shown[:, None], texts.tokens]
        seen = (heeded @ patches[shown])[:, 0] @ normalize(self.answer_vectors - self.word_mean).T

        features = self.pooled(joined)
        types, connectives = self.types(features), self.connectives(features)
        answers = self.head(self._attended(features, types, connectives)) + _SHARPNESS * (1 + self.trust(joined)) * seen
        if self.config.question_attention or self.config.type_gate:
            answers = answers + types.log_softmax(1)[:, self.answer_types]
        return Output(features, answers, types, connectives)

    def _attended(self, features: Tensor, types: Tensor, connectives: Tensor) -> Tensor:
        """Logic attention feeds the branch for yes and no, which is the first."""
        polar = features
        if self.logic:
            parts = torch.stack([own(features) for own in self.by_connective], 1) * connectives.sigmoid()[..., None]
            polar = features + self.logic(torch.cat([parts.flatten(1), parts.sum(1), parts.prod(1)], 1))
        if not self.by_type:
            return polar
        branches = [own(features) + features if place else own(polar) + polar for place, own in enumerate(self.by_type)]
        return (torch.stack(branches, 1) * types.softmax(1)[..., None]).sum(1)
