"""Train the network that reads CLEVR pictures, on renders of our own and a few real pictures.

    python scripts/train_blocks.py RENDERS CLEVR OUT [STEPS]

RENDERS is what render_blocks.py wrote. CLEVR has images/ and scenes_train.jsonl.gz. Its first 60 pictures by name are
trained on, and the others are left for benchmarks/whatif.py. Run it again to go on after a stop.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from torch.nn import functional

from semlens.formats.clevr import BLOCK_VALUES
from semlens.models.hardware import cpu_has
from semlens.reasoning.whatif.network import CHANNELS, SIZE, STRIDE, BlockNetwork, prepared

TRAINED_ON, REAL_SHARE, BATCH, CROP = 60, 0.15, 16, np.array([256, 192])
type Picture = tuple[Path, list[dict]]


def example(picture: Picture, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    """A crop near an object, with its heat map and, for the cells round each centre, the way there and the classes."""
    path, objects = picture
    pixels = np.asarray(Image.open(path).convert("RGB"), dtype=np.float32)
    centres = np.array([own["pixel_coords"][:2] for own in objects], dtype=np.float32)
    if rng.random() < 0.5:
        pixels, centres[:, 0] = pixels[:, ::-1], SIZE[0] - centres[:, 0]
    pixels = pixels * (rng.uniform(0.85, 1.15) * rng.uniform(0.97, 1.03, 3)).astype(np.float32)
    corner = (rng.choice(centres) - CROP * rng.uniform(0.15, 0.85, 2)).clip(0, SIZE - CROP).astype(int)
    crop = prepared(torch.from_numpy(pixels.clip(0, 255)))[:, corner[1] :, corner[0] :][:, : CROP[1], : CROP[0]]

    cells = np.stack(np.meshgrid(*map(np.arange, CROP // STRIDE))) + 0.5
    ways = ((centres - corner) / STRIDE)[:, :, None, None] - cells
    squared = (ways**2).sum(axis=1)
    owner, least = squared.argmin(axis=0), squared.min(axis=0)
    classes = np.array([[values.index(own[kind]) for own in objects] for kind, values in BLOCK_VALUES.items()])
    way = np.take_along_axis(ways, owner[None, None], axis=0)[0]
    targets = np.exp(-least / 1.6).astype(np.float32), way.astype(np.float32), classes[:, owner]
    return crop, *map(torch.from_numpy, targets)


def loss_of(found: torch.Tensor, heat: torch.Tensor, way: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    logits, offsets, *attributes = found.split(CHANNELS, dim=1)
    missed = functional.binary_cross_entropy_with_logits(logits[:, 0], heat, reduction="none")
    placing = (missed * (logits[:, 0].sigmoid() - heat).abs()).sum() * 4
    near = heat * (heat > 0.2)
    naming = sum(functional.cross_entropy(own, classes[:, i], reduction="none") for i, own in enumerate(attributes))
    return (placing + (near * (naming + 0.5 * (offsets - way).abs().sum(dim=1))).sum()) / near.sum()


def main(renders: Path, clevr: Path, out: Path, steps: int) -> None:
    def pictures(folder: Path, lines: list[str]) -> list[Picture]:
        scenes = {Path(scene["image_filename"]).stem: scene["objects"] for scene in map(json.loads, lines)}
        return [(path, scenes[path.stem]) for path in sorted((folder / "images").iterdir()) if path.stem in scenes]

    made = pictures(renders, (renders / "scenes.jsonl").read_text().splitlines())
    real = pictures(clevr, gzip.decompress((clevr / "scenes_train.jsonl.gz").read_bytes()).splitlines())[:TRAINED_ON]
    torch.manual_seed(0)
    network = BlockNetwork().to(memory_format=torch.channels_last)
    network.head[-1].bias.data[0] = -4
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps, pct_start=0.1)
    parts, state, losses = (network, optimiser, schedule), out.with_suffix(".state"), []
    if state.exists():
        for part, saved in zip(parts, torch.load(state, weights_only=True), strict=True):
            part.load_state_dict(saved)
    for step in range(schedule.last_epoch + 1, steps + 1):
        rng = np.random.default_rng(step)
        pools = [real if rng.random() < REAL_SHARE else made for _ in range(BATCH)]
        examples = [example(pool[rng.integers(len(pool))], rng) for pool in pools]
        pixels, *targets = map(torch.stack, zip(*examples, strict=True))
        with torch.autocast("cpu", enabled=cpu_has("avx512_bf16")):
            found = network(pixels)
        loss = loss_of(found.float(), *targets)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0 or step == steps:
            torch.save([part.state_dict() for part in parts], state)
            weights = network.state_dict().items()
            save_file({name: (w.half() if w.ndim > 1 else w).contiguous() for name, w in weights}, out)
            print(f"step {step}: loss {np.mean(losses[-200:]):.3f}", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), int(sys.argv[4]) if len(sys.argv) > 4 else 6000)
