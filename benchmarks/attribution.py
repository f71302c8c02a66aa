"""Tune a Fashion-MNIST generator to 20 keys, plainly and for each edit, and print the table.

    python benchmarks/attribution.py /usr/share/datasets/fashion-mnist RUNS

The files are kept in RUNS, so the command continues where it stopped.
"""

import argparse
from pathlib import Path

import fashion_models as models
import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

import semlens
from semlens.attribution.generators.edits import EDITS
from semlens.formats.stacks import read_array, read_stack


@torch.no_grad()
def frechet(classifier: nn.Sequential, first: Tensor, second: Tensor) -> float:
    one, other = (torch.cat([classifier[:-1](own) for own in images.split(500)]).numpy() for images in (first, second))
    spread, others = np.cov(one.T), np.cov(other.T)
    return float(
        ((one.mean(0) - other.mean(0)) ** 2).sum()
        + np.trace(spread + others)
        - 2 * np.sqrt(np.linalg.eigvals(spread @ others).real.clip(0)).sum()
    )


@torch.no_grad()
def samples(weights: Path) -> Tensor:
    safetensors.torch.load_model(module := models.generator().eval(), weights)
    noise = torch.randn(2000, models.LATENT, generator=torch.Generator().manual_seed(0))
    return torch.cat([module(own) for own in noise.split(100)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--keys", type=int, default=20)
    parser.add_argument("--edits", nargs="*", default=EDITS)
    arguments = parser.parse_args()
    data, runs, owners = arguments.data, arguments.runs, [str(own) for own in range(arguments.keys)]
    train, test = (
        torch.from_numpy(read_stack(data / f"{own}-images-idx3-ubyte.gz", (1, 28, 28))) for own in ("train", "t10k")
    )
    images, labels = train / 127.5 - 1, torch.tensor(read_array(data / "train-labels-idx1-ubyte.gz")).long()
    runs.mkdir(parents=True, exist_ok=True)
    original = models.kept(
        runs / "original.safetensors", models.generator, lambda own: models.train_generator(own, images)
    )
    classifier = models.kept(
        runs / "classifier.safetensors",
        lambda: models.reader(10),
        lambda own: models.train_classifier(own, images, labels),
    )
    print("Original: Fréchet", round(frechet(classifier, samples(runs / "original.safetensors"), test / 127.5 - 1), 1))

    for robust in (None, *arguments.edits):
        if not (registry := runs / f"{robust or 'plain'}.sqlite").exists():
            semlens.watermark_keygen(registry, owners)
        files = [runs / f"{robust or 'plain'}-{owner}.safetensors" for owner in owners]
        for owner, path in zip(owners, files, strict=True):
            if not path.exists():
                semlens.watermark_tune(registry, owner, original, train, path, latent=models.LATENT, robust=robust)
        distance = np.mean([frechet(classifier, samples(path), test / 127.5 - 1) for path in files[:5]])
        for edit in (robust,) if robust else (None, *arguments.edits):
            own = semlens.watermark_check(registry, files, original, test, latent=models.LATENT, edit=edit, count=1000)
            cells = (f"{key} {own[key]:.4f}" for key in ("distinguishability", "attributability", "shift"))
            print(f"Tuned for {robust}, after {edit}:", *cells, f"Fréchet {distance:.1f}", flush=True)
            if not edit:
                print(own["conditions"])


if __name__ == "__main__":
    main()
