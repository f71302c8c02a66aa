"""SEED (Fang et al., ICLR 2021): a small encoder learns a teacher's similarities to a queue of images."""

from collections.abc import Iterable
from itertools import batched
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from semlens.formats.images import Picture, as_picture
from semlens.models.small.convnet import ConvNet, ImageConfig
from semlens.models.small.sight import Sight
from semlens.runtime import progress_bar
from semlens.training.fitting import seeded
from semlens.training.objective import figures_of
from semlens.training.recipes.attributes import Attributes
from semlens.training.recipes.pictures import Batches, Pictures
from semlens.training.recipes.run import Run
from semlens.training.recipes.settings import SEED

_VIEWS = Attributes(["rotation", "scale", "shift", "brightness", "contrast"], 0.4)
_OWN_SIZE, _CONTRAST_TEMPERATURE = 128, 0.2
_NEIGHBOURS, _MOST_COMPARED, _AT_ONCE = 10, 20_000, 16


def train_seed(run: Run, recipe: SEED, train: Pictures, test: Pictures) -> tuple[ConvNet, dict[str, Any]]:
    sight = run.sight() if recipe.teacher else None
    taught = _taught(sight, train, run) if sight else None
    with seeded(run.seed):
        (channels, height, width), size = train.images.shape[1:], _OWN_SIZE if taught is None else taught.shape[1]
        teacher = sight.encoder.origin if sight else None
        network = ConvNet(
            ImageConfig(
                recipe="seed", shape=(channels, height, width), width=recipe.width, outputs=size, teacher=teacher
            )
        )
    if taught is not None:  # The teacher's vectors crowd round their mean, so the student starts there.
        network.head.bias.data = taught.mean(0).cpu()
        network.head.weight.data *= 0.1

    def objective(rows: Tensor, draw: torch.Generator) -> tuple[Tensor, Tensor]:
        def seen() -> Tensor:
            return normalize(network(_VIEWS.render(images, _VIEWS.drawn(images, draw))))

        images, own = train.images[rows].to(run.device) / 255, torch.arange(len(rows), device=run.device)
        if taught is None:
            loss = cross_entropy(logits := seen() @ seen().T / _CONTRAST_TEMPERATURE, own)
        else:
            queue = taught[torch.cat([rows, torch.randint(len(taught), (recipe.queue,), generator=draw)])]
            logits = seen() @ queue.T / recipe.student_temperature
            loss = cross_entropy(logits, (queue[own] @ queue.T / recipe.teacher_temperature).softmax(1))
        return figures_of([loss, loss, 0, 0, len(rows), len(rows), (logits.argmax(1) == own).sum(), 0, 0, 0])

    summary = run.fit(objective, network, Batches(len(train.images), run.share, run.seed), None, run.team.size)
    with torch.no_grad():
        known, asked = (
            normalize(
                torch.cat(
                    [network(part.to(run.device) / 255) for part in torch.split(own.images[:_MOST_COMPARED], 256)]
                )
            )
            for own in (train, test)
        )
    ours = _nearest(asked, known)
    after = {"neighbour_accuracy": _accuracy(ours, train, test)}
    if sight and taught is not None:
        theirs = _nearest(_taught(sight, test, run)[:_MOST_COMPARED], taught[:_MOST_COMPARED])
        after["teacher_neighbour_accuracy"] = _accuracy(theirs, train, test)
        after["shared_neighbours"] = float((ours[..., None] == theirs[:, None]).any(2).float().mean())
    return network, summary | {"after": {name: own for name, own in after.items() if own is not None}}


def _taught(sight: Sight, pictures: Pictures, run: Run) -> Tensor:
    """The teacher sees a folder's files at their own size."""
    rows, arrays = [], pictures.images.permute(0, 2, 3, 1).squeeze(3).numpy()
    given: Iterable[Picture] = pictures.files or map(Image.fromarray, arrays)
    with progress_bar("Encoding", -(-len(arrays) // _AT_ONCE), run.team.progress) as advance:
        for batch in batched(given, _AT_ONCE, strict=False):
            rows.append(sight.see([as_picture(own) for own in batch]))
            advance()
    return torch.cat(rows).to(run.device)


def _nearest(asked: Tensor, known: Tensor) -> Tensor:
    return torch.cat(
        [(own @ known.T).topk(min(_NEIGHBOURS, len(known))).indices for own in torch.split(asked, 256)]
    ).cpu()


def _accuracy(nearest: Tensor, train: Pictures, test: Pictures) -> float | None:
    """Of the commonest class among each image's neighbours."""
    if len(set(train.names)) < 2 or not test.names:
        return None
    classes = sorted(set(train.names))
    return float((train.labels(classes)[nearest].mode(1).values == test.labels(classes)[: len(nearest)]).float().mean())
