"""Scene priors (Yang et al., ICLR 2019): actor-critic with a graph network over the kinds of thing.

The graph and the words' vectors come from the knowledge store, and are kept with the weights.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semlens.navigation.learners.a2c import A2C, RolloutSettings
from semlens.navigation.learners.networks import Network
from semlens.navigation.learners.senses import Shape
from semlens.navigation.simulation import Simulator

_WORD, _NODE = 32, 16
# An edge needs more relations than this between its two kinds.
_FEW = 3


class GraphNetwork(nn.Module):
    def __init__(self, shape: Shape, width: int) -> None:
        super().__init__()
        kinds = len(shape.names)
        self.adjacency: Tensor = nn.Buffer(torch.eye(kinds))
        self.words: Tensor = nn.Buffer(torch.zeros(kinds, _WORD))
        self.word, self.frame = nn.Linear(_WORD, _NODE), nn.Linear(kinds, _NODE)
        self.convolutions = nn.ModuleList([nn.Linear(2 * _NODE, _NODE), nn.Linear(_NODE, _NODE), nn.Linear(_NODE, 1)])
        self.graph, self.goal = nn.Linear(kinds, width), nn.Linear(_WORD, width)
        self.sight = Network(shape, width, width)
        self.head = nn.Sequential(
            nn.ReLU(), nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, shape.actions + 1)
        )

    def forward(self, seen: Any, mask: Tensor) -> Tensor:
        frame, words = self.frame((seen.valid | seen.near).float()).relu(), self.word(self.words).relu()
        # Nodes come first, so each convolution is one matrix product. The first is linear in its two inputs apart.
        first, second, third = self.convolutions
        own, shared = first.weight.split(_NODE, 1)  # type: ignore[operator]
        nodes = (self.adjacency @ words @ own.T + first.bias)[:, None] + self.adjacency.sum(1)[:, None, None] * (
            frame @ shared.T
        )
        for convolution in (second, third):
            nodes = torch.tensordot(self.adjacency, convolution(nodes.relu()), 1)
        parts = [self.sight(seen, mask), self.goal(self.words[seen.goal]), self.graph(nodes[..., 0].T.relu())]
        outputs: Tensor = self.head(torch.cat(parts, 1))
        return outputs


class ScenePriors(A2C[RolloutSettings]):
    indoors_only = True
    network: GraphNetwork

    def built(self) -> nn.Module:
        return GraphNetwork(self.shape, self.settings.width)

    def prepare(self, simulator: Simulator[Any], batches: int, advance: Callable[[], None]) -> None:
        from semlens.knowledge.sources import load_knowledge
        from semlens.knowledge.store import concept

        store = load_knowledge()
        # "Dining table" stands for "table" where the store knows too little of it.
        words = [
            concept(name if store.degrees([name])[0] > 20 else name.rpartition(" ")[2]) for name in self.shape.names
        ]
        linked = np.array([[sum(fact.weight for fact in store.between(a, b)) > _FEW for b in words] for a in words])
        linked |= np.eye(len(words), dtype=bool)
        self.network.adjacency.copy_(torch.from_numpy(linked / np.sqrt(np.outer(linked.sum(1), linked.sum(1)))))

        # A word's vector tells which concepts it is tied to, in the main directions of their overlaps.
        ties = list(map(store.support, words))
        overlaps = np.array([[len(a.keys() & b.keys()) / ((len(a) * len(b)) ** 0.5 or 1) for b in ties] for a in ties])
        sizes, directions = np.linalg.eigh(overlaps)
        self.network.words.copy_(torch.from_numpy(3 * directions[:, -_WORD:] * np.sqrt(sizes[-_WORD:])))
