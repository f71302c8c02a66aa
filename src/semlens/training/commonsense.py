"""Training Video2Commonsense's network on annotated videos."""

import hashlib
import os
import random
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.core import ImageError, InputError
from semlens.formats.atomic import KINDS
from semlens.formats.folder import files_below
from semlens.formats.v2c import Annotation, read_v2c
from semlens.formats.video import is_video
from semlens.models.hardware import choose_device
from semlens.reasoning.commonsense.features import features_of, is_array
from semlens.reasoning.commonsense.network import Config, Network, words_of
from semlens.runtime import checkpoints, replacing
from semlens.runtime.progress import progress_bar
from semlens.training.folder import Folder

_BATCH, _RATE_AT_256, _MOST_WORDS = 32, 1.5e-3, 20_000
# One video in this many is held out, and none if there are fewer.
_HELD_OUT = 10


def commonsense_train(
    annotations: str | os.PathLike[str],
    videos: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    epochs: int = 15,
    width: int = 256,
    layers: int = 2,
    frames: int = 8,
    encoder: str | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> dict[str, Any]:
    """Train a model for `describe(..., checkpoint=out)`, and return the losses of each epoch. Repeat it to continue.

    `videos` holds a video file or an array of features for each name. The best epoch on held-out videos is kept.
    """
    if min(epochs, layers, frames) < 1 or width % 64 or not 0 < width <= 4096 or layers > 48 or frames > 512:
        raise InputError(
            "Give 1 or more --epochs, 1 to 48 --layers, 1 to 512 --frames, and a --width such as 64 or 512."
        )
    rows, folder = read_v2c(Path(annotations)), Folder(Path(out))
    files = _files(Path(videos), rows)
    if is_array(next(iter(files.values()))):
        encoder = None
    else:
        from semlens.models import dual_encoder  # With transformers, which arrays do without.

        encoder = encoder or dual_encoder.DEFAULT_ENCODER
    folder.check_usable(Path(videos))
    with folder.guarded("--width, --layers or --frames"), folder.locked():
        stamps = [(name, _stamp(path)) for name, path in files.items()]
        data = hashlib.sha256(repr((rows, stamps)).encode()).hexdigest()[:16]
        folder.claim({"data": data, "encoder": encoder, "frames": frames, "width": width, "layers": layers,
                      "epochs": epochs, "seed": seed})  # fmt: skip
        if folder.has_model:
            return folder.conclude(dict)
        folder.work.mkdir(exist_ok=True)
        features, skipped = _features(files, folder.work, frames, encoder, device, progress)
        held = set(random.Random(seed).sample(sorted(features), len(features) // _HELD_OUT))
        taught = [row for row in rows if row.video in features and row.video not in held]
        if not (kinds := tuple(kind for kind in KINDS.values() if any(row.inferences[kind] for row in taught))):
            raise InputError(f"{annotations} has no intention, effect or attribute to learn. Add some.")
        texts = (text for row in taught for own in ([row.caption], *row.inferences.values()) for text in own)
        words = tuple(word for word, _ in Counter(w for text in texts for w in words_of(text)).most_common(_MOST_WORDS))
        encoder, revision = dual_encoder.load_dual_encoder(encoder, device, None).origin if encoder else (None, None)
        with torch.random.fork_rng():
            torch.manual_seed(seed % 2**64)
            size = next(iter(features.values())).shape[1]
            network = Network(Config(words, kinds, size, encoder, revision, frames, width, layers)).to(
                choose_device(device)
            )
            tested = [row for row in rows if row.video in held]
            losses = _fit(network, features, taught, tested, epochs, seed, folder.checkpoint, progress)
        counts = {"videos": len(features), "held_out": sorted(held), "skipped": len(skipped), "skipped_images": skipped}
        folder.write("progress", {**counts, "kept_epoch": _best(losses) + 1, "epochs": losses})
        # On a GPU a GRU's weights are parts of one buffer, which safetensors refuses to save as a model.
        folder.publish(network.cpu().save)
        return folder.conclude(dict)


def _stamp(path: Path) -> tuple[int, int]:
    with suppress(OSError), path.open("rb") as file:
        return path.stat().st_size, zlib.crc32(file.read(2**18))
    return 0, 0


def _files(folder: Path, rows: Sequence[Annotation]) -> dict[str, Path]:
    """Arrays of features are taken if every video has one."""
    found, names = files_below(folder), list(dict.fromkeys(row.video for row in rows))
    best: dict[str, Path] = {}
    for paths in (list(filter(is_array, found)), list(filter(is_video, found))):
        stems = Counter(path.stem for path in paths)
        known = {path.stem: path for path in paths if stems[path.stem] == 1}
        known |= {path.relative_to(folder).as_posix(): path for path in paths}
        own = {name: path for name in names if (path := known.get(name) or known.get(Path(name).stem))}
        best = own if len(own) > len(best) else best
    if missing := [name for name in names if name not in best]:
        raise InputError(
            f"{folder} has no single video or .npy file for {len(missing):,} of the {len(names):,} names, such as "
            f"{missing[0]!r:.80}. Add them, or take them out of the annotations."
        )
    return best


def _features(
    files: dict[str, Path], work: Path, frames: int, encoder: str | None, device: str, progress: bool
) -> tuple[dict[str, Tensor], list[dict[str, str]]]:
    features, skipped = {}, []
    with progress_bar("Encoding videos", len(files), progress) as advance:
        for index, (name, path) in enumerate(files.items()):
            kept = work / f"{index}.npy"
            try:
                rows = features_of(kept if kept.exists() else path, frames, encoder, None, device)
                if encoder and not kept.exists():
                    with replacing(kept) as file:
                        np.save(file, rows)
                features[name] = torch.from_numpy(rows)
            except ImageError as error:
                skipped.append({"image": name, "reason": str(error)})
            advance()
    if not features:
        raise InputError(skipped[0]["reason"])
    if len(widths := {own.shape[1]: files[name] for name, own in features.items()}) > 1:
        (width, path), (other_width, other), *_ = widths.items()
        raise InputError(f"{path} has {width} features a frame, and {other} has {other_width}. Use one encoder.")
    return features, skipped


def _best(losses: Sequence[dict[str, Any]]) -> int:
    return min(reversed(range(len(losses))), key=lambda epoch: sum((losses[epoch]["held_out"] or {}).values()))


def _fit(
    network: Network,
    features: dict[str, Tensor],
    taught: Sequence[Annotation],
    tested: Sequence[Annotation],
    epochs: int,
    seed: int,
    path: Path,
    progress: bool,
) -> list[dict[str, Any]]:
    """Leaves the best weights in the network."""
    seen = torch.stack([features[name].mean(0) for name in dict.fromkeys(row.video for row in taught)])
    network.get_buffer("mean").copy_(seen.mean(0))
    network.get_buffer("spread").fill_(float((seen - seen.mean(0)).square().mean().sqrt()) or 1)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.1)
    state = checkpoints.load(path) or checkpoints.State(values={"losses": []})
    losses: list[dict[str, Any]] = state.values["losses"]
    if losses:
        network.load_state_dict(state.tensors["last"])
        moments = {int(group): own for group, own in state.tensors.items() if group.isdecimal()}
        optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})

    def passed(rows: Sequence[Annotation], rng: random.Random) -> dict[str, float]:
        totals = torch.zeros(2)
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            both = _losses(network, features, batch, rng)
            totals += both.detach().cpu() * len(batch)
            if network.training:
                done = (len(losses) + (start + len(batch) / 2) / len(rows)) / epochs
                optimiser.param_groups[0]["lr"] = (
                    _RATE_AT_256 * (256 / network.config.width) * min(10 * done, 1.1 - done)
                )
                optimiser.zero_grad()
                torch.autograd.backward(both.sum())
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
                optimiser.step()
        return dict(zip(("caption", "commonsense"), (totals / len(rows)).tolist(), strict=True))

    with progress_bar("Training", epochs, progress, len(losses)) as advance:
        for epoch in range(len(losses), epochs):
            rng = random.Random(f"{seed} {epoch}")
            torch.manual_seed(rng.getrandbits(32))
            network.train()
            trained = passed(rng.sample(taught, len(taught)), rng)
            network.eval()
            with torch.no_grad():
                losses.append({"training": trained, "held_out": passed(tested, random.Random(0)) if tested else None})
            last = {name: weight.clone() for name, weight in network.state_dict().items()}
            best = (
                {name: own.clone() for name, own in last.items()} if _best(losses) == epoch else state.tensors["best"]
            )
            moments = optimiser.state_dict()["state"]
            state.tensors = {"last": last, "best": best, **{str(index): own for index, own in moments.items()}}
            checkpoints.save(state, path)
            advance(f"loss {sum(trained.values()):.2f}")
    network.load_state_dict(state.tensors["best"])
    return losses


def _losses(network: Network, features: dict[str, Tensor], batch: Sequence[Annotation], rng: random.Random) -> Tensor:
    """On one inference of each kind for each caption."""
    drawn = [
        (index, (kind, rng.choice(own)))
        for index, row in enumerate(batch)
        for kind, own in row.inferences.items()
        if own
    ]
    owners, inferences = zip(*drawn or [(0, ("effect", ""))], strict=True)
    captions = network.tokens([("caption", row.caption) for row in batch])
    video = torch.stack([features[row.video] for row in batch])
    told, reasoned = network(video, captions, torch.tensor(owners, device=captions.device), network.tokens(inferences))
    return torch.stack([told, reasoned * bool(drawn)])
