"""The scene that a detector sees in a picture. benchmarks/detection.py measures the labels that it leads to."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

from semlens.core import Entity, ModelError, Scene
from semlens.formats import Photo
from semlens.formats.coco import FULL_NAMES
from semlens.formats.masks import Outline
from semlens.probes.tools import Tools

if TYPE_CHECKING:
    from semlens.models.detector import Detection

DEFAULT_DETECTOR = "facebook/detr-resnet-50"

# A hint this faint is enough to keep a name from counting as absent.
_HINT = 0.05
_UNNAMED = re.compile(r"n/a|label_\d+|_*background_*|no[ _]object|", re.I)
# COCO numbered these and never labelled them, so its detectors name them and cannot find them.
_NEVER_LABELLED = {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}
_COCO_SPELLINGS = {short: full for (_, short), full in FULL_NAMES.items()} | {
    "aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "pottedplant": "potted plant",
    "diningtable": "dining table", "tvmonitor": "tv",
}  # fmt: skip


def detected_scene(photo: Photo, tools: Tools) -> Scene:
    """Raises `ImageError`."""
    from semlens.models.detector import load_detector

    model = tools.detector or DEFAULT_DETECTOR
    detector = load_detector(model, tools.device)
    if not (names := class_names(detector.classes)):
        raise ModelError(f"{model} has no names for its classes. Put them in id2label, in its config.json.")
    size, found = detector.detect(photo.picture, _HINT)
    entities = [entity for detection in found for entity in _entities(detection, names, size)]
    return Scene(tuple(entities), (), *size, searched=frozenset(names.values()), upright=True)


def class_names(classes: Mapping[int, str]) -> dict[int, str]:
    """The classes that are things which the detector was taught to find."""
    names = {index: name.replace("_", " ") for index, name in classes.items() if not _UNNAMED.fullmatch(name)}
    if (last := next((index for index in (79, 80, 90) if names.get(index) == "toothbrush"), None)) is None:
        return names
    # After COCO's last thing comes its stuff, such as "wall-other-merged", which cannot be counted.
    stuff = any(name.endswith(("-merged", "-other")) for name in names.values())
    return {
        index: _COCO_SPELLINGS.get(name, name)
        for index, name in names.items()
        if not (stuff and index > last) and not (last == 90 and index in _NEVER_LABELLED)
    }


def pack(scene: Scene) -> bytes:
    """JSON, with the same bytes for the same scene."""
    return msgspec.json.encode(scene, order="deterministic")


def unpack(data: bytes) -> Scene:
    scene = msgspec.json.decode(data, type=Scene)
    entities = [replace(e, mask=msgspec.convert(e.mask, _Mask).outline()) if e.mask else e for e in scene.entities]
    return replace(scene, entities=tuple(entities), searched=_shared(scene.searched))


class _Mask(msgspec.Struct):
    json: bytes
    height: int
    width: int

    def outline(self) -> Outline:
        return Outline(self.json, self.height, self.width)


@lru_cache(maxsize=8)
def _shared(searched: frozenset[str] | None) -> frozenset[str] | None:
    """One copy for all the scenes of a detector."""
    return searched


def _entities(detection: "Detection", names: Mapping[int, str], size: tuple[int, int]) -> Iterator[Entity]:
    left, top, right, bottom = (
        round(min(max(edge, 0.0), float(most)), 1) for edge, most in zip(detection.xyxy, size * 2, strict=True)
    )
    area, mask = (None, None) if detection.mask is None else (float(detection.mask.sum()), Outline.of(detection.mask))
    for index, score in detection.scores.items():
        if index in names and left < right and top < bottom:
            yield Entity(names[index], round(score, 3), xyxy=(left, top, right, bottom), area=area, mask=mask)
