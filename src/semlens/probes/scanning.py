"""Giving unlabelled images the scenes that a detector sees in them."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from semlens.core import ImageError
from semlens.formats import Photo, Sample
from semlens.probes.tools import Tools
from semlens.runtime import Crew, RunStore, progress_bar


def scanned(
    samples: Sequence[Sample], tools: Tools, crew: Crew, progress: bool, store: RunStore | None = None
) -> list[Sample]:
    """The samples, each with a scene unless its image cannot be used. A `store` keeps the detections."""
    from semlens.probes.detection import unpack

    found: dict[int, bytes | None] = {}
    keys: dict[int, str] = {}
    for index, sample in enumerate(samples):
        if sample.scene is None and sample.exists():
            keys[index] = _key(sample, tools) if store else ""
            found[index] = store.get(keys[index]) if store else None
    todo = [index for index, packed in found.items() if packed is None]
    if todo:
        results = crew.map(partial(_detector, tools), (samples[index] for index in todo))
        with closing(results), progress_bar("Detecting", len(todo), progress) as advance:
            for index, (packed, seconds) in zip(todo, results, strict=True):
                found[index] = packed
                if store and packed:
                    store.put(keys[index], packed, seconds / crew.workers)
                advance()
    return [replace(s, scene=unpack(packed)) if (packed := found.get(i)) else s for i, s in enumerate(samples)]


def _key(sample: Sample, tools: Tools) -> str:
    try:
        return hashlib.sha256(
            json.dumps(["detected", Photo(sample.read()).digest, tools.detector]).encode()
        ).hexdigest()
    except ImageError:
        return ""


def _detector(tools: Tools) -> Callable[[Sample], tuple[bytes | None, float]]:
    from semlens.probes.detection import detected_scene, pack

    def detect(sample: Sample) -> tuple[bytes | None, float]:
        started = time.perf_counter()
        try:
            return pack(detected_scene(Photo(sample.read()), tools)), time.perf_counter() - started
        except ImageError:  # It is named as skipped when its turn comes.
            return None, 0

    return detect
