"""AGAT (Gokhale et al., AAAI 2021): each image is also learned with the named attributes at which it is hardest."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from semlens.core import InputError
from semlens.models.small.convnet import ConvNet, ImageConfig
from semlens.training.fitting import seeded
from semlens.training.objective import figures_of
from semlens.training.recipes.attributes import Attributes
from semlens.training.recipes.pictures import Batches, Pictures
from semlens.training.recipes.run import Run
from semlens.training.recipes.settings import AGAT

_STRIDE, _TRIES = 0.35, 10


def train_agat(run: Run, recipe: AGAT, train: Pictures, test: Pictures) -> tuple[ConvNet, dict[str, Any]]:
    if len(classes := sorted(set(train.names))) < 2:
        raise InputError(
            f"--recipe agat needs classes, and all its training images are {classes[0]!r:.80}. "
            "Give the folder that holds a subfolder for each class, or raise any --limit."
        )
    attributes, labels = Attributes(recipe.attributes.split(","), recipe.strength), train.labels(classes)
    with seeded(run.seed):
        channels, height, width = train.images.shape[1:]
        network = ConvNet(
            ImageConfig(
                recipe="agat",
                shape=(channels, height, width),
                width=recipe.width,
                outputs=len(classes),
                classes=tuple(classes),
            )
        )

    def objective(rows: Tensor, draw: torch.Generator) -> tuple[Tensor, Tensor]:
        images, truth = train.images[rows].to(run.device) / 255, labels[rows].to(run.device)
        loss = clean = cross_entropy(logits := network(images), truth)
        if recipe.strength:
            values = attributes.drawn(images, draw)
            for _ in range(recipe.search_steps):
                cost = cross_entropy(network(attributes.render(images, values.requires_grad_())), truth)
                values = (values.detach() + _STRIDE * torch.autograd.grad(cost, values)[0].sign()).clamp(-1, 1)
            loss = clean + cross_entropy(network(attributes.render(images, values)), truth)
        return figures_of(
            [loss, clean, loss - clean, 0, len(rows), len(rows), (logits.argmax(1) == truth).sum(), 0, 0, 0]
        )

    summary = run.fit(objective, network, Batches(len(labels), run.share, run.seed), None, run.team.size)
    usual = Attributes(attributes.names, recipe.strength or 1)
    return network, summary | {
        "classes": classes,
        "after": _tested(network, usual, test, test.labels(classes), run.device),
    }


@torch.no_grad()
def _tested(
    network: ConvNet, attributes: Attributes, test: Pictures, labels: Tensor, device: torch.device
) -> dict[str, float]:
    """`worst_accuracy` asks for the right class under each of ten random settings of the attributes."""
    draw, rows = torch.Generator().manual_seed(0), []
    for stack, truth in zip(torch.split(test.images, 256), torch.split(labels, 256), strict=True):
        images = stack.to(device) / 255
        views = [images, *(attributes.render(images, attributes.drawn(images, draw)) for _ in range(_TRIES))]
        rows.append(torch.stack([network(own).argmax(1).cpu() == truth for own in views], 1))
    right = torch.cat(rows)
    shares = {"accuracy": right[:, 0], "changed_accuracy": right[:, 1:], "worst_accuracy": right[:, 1:].all(1)}
    return {name: float(own.float().mean()) for name, own in shares.items()}
