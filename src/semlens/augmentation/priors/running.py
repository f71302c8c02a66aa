"""`resplit`: write a question set as train, validation and test, with other priors in test."""

import json
import time
from collections import Counter
from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from semlens.augmentation.priors.collecting import Collection, collect
from semlens.augmentation.priors.figures import figures, top_answers
from semlens.augmentation.priors.grouping import Groups, Mask, group
from semlens.augmentation.priors.searching import Sides, random_sides, shifted_sides
from semlens.augmentation.priors.thinning import against_the_shift
from semlens.augmentation.priors.writing import unlisted, write_side
from semlens.augmentation.splits import shares_of
from semlens.core import InputError
from semlens.probes import PathLike
from semlens.runtime import destination

FILE_NAME = "resplit.json"
FORMAT = 1
_SHARES = {"train": 0.6, "validation": 0.1, "test": 0.3}
_FEWEST_QUESTIONS = 50
_FEWEST_IMAGES = 10
# A shift is weak if train's prior keeps this much of its accuracy on test.
_WEAK = 0.75


def resplit(
    input: PathLike,
    out: PathLike,
    *,
    images: PathLike | None = None,
    splits: str | Mapping[str, float] | None = None,
    seed: int = 0,
    progress: bool = True,
) -> dict[str, Any]:
    """Split questions by image into the new folder `out`, so that each type's usual answers differ in test.

    Validation has the priors of train. Returns what `resplit.json` holds, and the `seconds` taken.

        semlens.resplit("questions.csv", "changed", splits={"train": 0.6, "validation": 0.1, "test": 0.3})
    """
    started, source, folder = time.perf_counter(), Path(input), Path(out)
    shares = shares_of(_SHARES if splits is None else splits)
    if not {"train", "test"} <= shares.keys():
        raise InputError(f"--splits {splits} lacks train or test. Give both: train=0.6,validation=0.1,test=0.3")
    destination.check_usable(folder, source)
    found = collect(source, None if images is None else Path(images), folder, progress)
    groups, draw = _grouped(source, found), seed % 2**64
    sides = shifted_sides(groups, found.photos, shares, draw)
    if empty := [name for name, side in sides.items() if not groups.counts(side).any()]:
        raise InputError(
            f"{source} has too few images with answers to give {empty[0]} a share of {shares[empty[0]]:g}. "
            "Give more images, or other --splits."
        )
    whole = figures(groups, sides)["prior"]
    thinned = against_the_shift(groups, sides, draw) & (whole["test"] >= _WEAK * whole["train"])
    sides["test"] &= ~thinned
    shifted, random = figures(groups, sides), figures(groups, random_sides(found.photos, shares, draw))
    summary = _summary(source, found, groups, sides, thinned) | {
        "weak": shifted["prior"]["test"] >= _WEAK * min(shifted["prior"]["train"], random["prior"]["test"]),
        "baselines": {"resplit": shifted, "random": random},
        "settings": {"splits": shares, "seed": seed},
        "types": top_answers(groups, sides),
    }
    with destination.filling(folder, FILE_NAME) as draft:
        for name, side in (sides | {"left_out": thinned}).items():
            if side.any():
                write_side(draft / f"{name}.jsonl", compress(found.items, side))
        (draft / FILE_NAME).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
    return summary | {"seconds": round(time.perf_counter() - started, 3)}


def _grouped(source: Path, found: Collection) -> Groups:
    answered = np.array([bool(item.question.answers) for item in found.items], bool)
    count, photos = answered.sum(), len(np.unique(found.photos[answered]))
    if count < _FEWEST_QUESTIONS or photos < _FEWEST_IMAGES:
        skipped = next((f" Some images cannot be read, such as {n}: {why}." for n, why in found.skipped.items()), "")
        raise InputError(
            f"{source} is too small to have priors (questions with an answer: {count:,}; distinct images: {photos:,})."
            f"{skipped} Give at least {_FEWEST_QUESTIONS} such questions on {_FEWEST_IMAGES} images."
        )
    return group([item.question for item in found.items])


def _summary(source: Path, found: Collection, groups: Groups, sides: Sides, thinned: Mask) -> dict[str, Any]:
    splits = {
        name: {
            "images": len(np.unique(found.photos[side])),
            "questions": int(side.sum()),
            "answered": int(groups.counts(side).sum()),
        }
        for name, side in sides.items()
    }
    left_out = found.left_out + Counter({"would keep train's prior in test": int(thinned.sum())})
    return {
        "format": FORMAT,
        "input": {"name": source.resolve().name, "kind": found.kind, "has_images": found.has_images},
        "images": sum(side["images"] for side in splits.values()),
        "questions": sum(side["questions"] for side in splits.values()),
        "splits": splits,
        "left_out": dict(sorted(left_out.items())),
        "skipped": len(found.skipped),
        "skipped_images": [{"image": name, "reason": reason} for name, reason in found.skipped.items()],
        "unlisted_answers": sum(len(unlisted(item.question)) for item in found.items),
        "thinned": int(thinned.sum()),
    }
