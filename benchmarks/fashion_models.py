"""A small generator for Fashion-MNIST, and a classifier whose features measure the quality of its images."""

from collections.abc import Callable
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

LATENT, BATCH = 16, 64


def generator() -> nn.Sequential:
    return nn.Sequential(
        *(nn.Linear(LATENT, 128), nn.ReLU(), nn.Linear(128, 256), nn.ReLU()),
        *(nn.Linear(256, 784), nn.Tanh(), nn.Unflatten(1, (1, 28, 28))),
    )


def reader(outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, outputs)
    )


def fit(module: nn.Module, steps: int, count: int, loss: Callable[[Tensor], Tensor]) -> None:
    adam = torch.optim.Adam(module.parameters(), 2e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(adam, 1, 0.02, steps)
    for rows in torch.randint(count, (steps, BATCH)):
        adam.zero_grad()
        loss(rows).backward()
        adam.step()
        schedule.step()


def train_generator(decoder: nn.Module, images: Tensor) -> None:
    """As the decoder of a variational autoencoder."""
    encoder = reader(2 * LATENT)

    def loss(rows: Tensor) -> Tensor:
        mean, log = encoder(images[rows]).chunk(2, 1)
        made = decoder(mean + log.exp() * torch.randn_like(mean))
        return ((made - images[rows]).square().sum() + (mean.square() + (2 * log).exp() - 2 * log).sum()) / BATCH

    fit(nn.ModuleList([encoder, decoder]), 6000, len(images), loss)


def train_classifier(classifier: nn.Module, images: Tensor, labels: Tensor) -> None:
    fit(classifier, 3000, len(images), lambda rows: cross_entropy(classifier(images[rows]), labels[rows]))


def kept[M: nn.Module](path: Path, build: Callable[[], M], train: Callable[[M], None]) -> M:
    """Trained once, and then read from the file."""
    torch.manual_seed(0)
    module = build()
    if not path.exists():
        train(module)
        safetensors.torch.save_model(module, str(path))
    safetensors.torch.load_model(module, path)
    return module.eval()
