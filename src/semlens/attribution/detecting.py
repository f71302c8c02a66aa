"""`watermark detect`."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from semlens.attribution.aligning import ALIGNMENTS, alignments
from semlens.attribution.generators.planes import Judge
from semlens.attribution.pattern import chips, evidence, scores
from semlens.attribution.registry import File, Keys, read_keys
from semlens.core import ImageError, InputError
from semlens.formats.folder import named_images
from semlens.formats.images import Picture, as_picture
from semlens.runtime import Crew

type _Named = tuple[str | None, Picture]

FALSE_RATE = 1e-6
# A weighted sum of random signs has at most this many times the normal's tail (Bentkus and Dzindzalieta 2015).
_TAIL = 3.18
_LEAST_P = 1e-300
_BATCH = 4
_chips = lru_cache(1)(chips)


def watermark_detect(
    registry: File,
    images: Picture | Iterable[Picture],
    *,
    false_rate: float | None = None,
    tuned: bool = False,
    workers: int = 1,
) -> list[dict[str, Any]]:
    """For each file, PIL image, or image in a folder: its `owner`, or None, and the `p_value`.

    An image that bears no mark gets an owner with a chance of at most `false_rate`, by default one in a million.
    With `tuned`, the images are judged as outputs of the generators that `watermark_tune` made.
    """
    return list(detections(registry, images, false_rate, tuned, workers))


def detections(
    registry: File, images: Picture | Iterable[Picture], false_rate: float | None, tuned: bool, workers: int
) -> Iterator[dict[str, Any]]:
    if false_rate is not None and (tuned or not 0 < false_rate < 1):
        raise InputError(f"--false-rate is {false_rate}. Give a chance between 0 and 1, and not with --tuned.")
    named = _named([images] if isinstance(images, str | os.PathLike | Image.Image) else images)
    return Crew(workers).map(partial(_worker, registry, false_rate or FALSE_RATE, tuned), named, _BATCH)


def _worker(registry: File, false_rate: float, tuned: bool) -> Callable[[_Named], dict[str, Any]]:
    judge = Judge(registry) if tuned else partial(detect, read_keys(registry), false_rate)

    def judged(named: _Named) -> dict[str, Any]:
        try:
            return {"image": named[0], **judge(as_picture(named[1]))}
        except ImageError as error:
            return {"image": named[0], "owner": None, "p_value": None, "error": str(error)}

    return judged


def detect(keys: Keys, false_rate: float, picture: Image.Image) -> dict[str, Any]:
    """`others` are owners whose marks are there too, but weaker."""
    bits, best = _chips(keys.secrets), np.zeros(len(keys.names))
    for found, down, along in alignments(evidence(np.asarray(picture.convert("L"))), keys.guide):
        best = np.maximum(best, scores(found, down, along, bits))
        if (p := p_value(best.max(initial=0), len(best))) <= false_rate:
            strong = np.argsort(-best, kind="stable")[:10]
            owner, *others = (keys.names[own] for own in strong if p_value(best[own], len(best)) <= false_rate)
            return {"owner": owner, "p_value": p, "others": others}
    return {"owner": None, "p_value": p, "others": []}


def p_value(score: float, keys: int) -> float:
    """A bound on the chance that any key scores so well in any alignment. It holds for every image, because the
    chance is over the keys."""
    return min(max(max(keys, 1) * ALIGNMENTS * _TAIL * math.erfc(score / math.sqrt(2)) / 2, _LEAST_P), 1.0)


def _named(images: Iterable[Picture]) -> Iterator[_Named]:
    for image in images:
        if isinstance(image, Image.Image):
            yield None, image
        else:
            yield from named_images([Path(image)]) if Path(image).exists() else [(os.fspath(image), image)]
