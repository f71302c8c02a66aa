"""Test-time adaptation: a copy of the network learns to keep its constraints on the picture in hand, with no labels."""

import copy

import torch
from torch import Tensor

from semlens.models.small.network import Network
from semlens.models.small.sight import Sight

_CHOSEN = 3


class Adapter:
    """It draws on probes that were stored with the network, so the questions that are asked later change nothing."""

    def __init__(self, network: Network, sight: Sight) -> None:
        self._network, self._sight, device = network, sight, network.word_mean.device
        self._probes = network.config.constraints()
        self._plain = [sorted(set(range(own.size)) - {rule.target for rule in own.rules}) for _, own in self._probes]
        plain = [texts[place] for (texts, _), places in zip(self._probes, self._plain, strict=True) for place in places]
        self._plain_texts = sight.read(plain, device)

    def adapted(self, patches: Tensor) -> Network:
        """On the probes whose things it most believes to be there. Their plain answers are held where they were."""
        with torch.no_grad():
            shown = patches.new_zeros(len(self._plain_texts.tokens), dtype=torch.long)
            beliefs = torch.split(self._network(patches, shown, self._plain_texts).yes, list(map(len, self._plain)))
        chosen = sorted(range(len(beliefs)), key=lambda place: -float(beliefs[place].sum()))[:_CHOSEN]
        texts = self._sight.read([text for place in chosen for text in self._probes[place][0]], patches.device)
        shown, sizes = shown.new_zeros(len(texts.tokens)), [self._probes[place][1].size for place in chosen]

        network = copy.deepcopy(self._network).train().requires_grad_()
        network.reader.flatten_parameters()  # Else cuDNN warns, and gathers the copy's weights at each call.
        adam = torch.optim.Adam(network.parameters(), network.config.adapt_rate, fused=True)
        for _ in range(network.config.adapt_steps):
            with torch.enable_grad():
                loss = patches.new_zeros(())
                for place, said in zip(chosen, torch.split(network(patches, shown, texts).yes, sizes), strict=True):
                    held = said.index_put((shown.new_tensor(self._plain[place]),), beliefs[place])
                    loss = loss + self._probes[place][1].violation(held).square().sum() + (said - held).square().sum()
                adam.zero_grad()
                torch.autograd.backward(loss)
            adam.step()
        return network
