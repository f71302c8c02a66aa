"""The scene that a detector sees in a picture. benchmarks/detection.py measures the labels that it leads to."""

from base64 import b64decode
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from PIL.Image import Image

from semlens.core import Entity, Scene
from semlens.formats import Photo
from semlens.formats.classes import DEFAULT_DETECTOR, taught_classes
from semlens.formats.masks import Outline
from semlens.knowledge import everyday
from semlens.knowledge.presence import MIN_CONFIDENCE
from semlens.language import noun
from semlens.probes.tools import Tools

if TYPE_CHECKING:
    from semlens.models.detector import Detection

# A hint this faint is enough to keep a name from counting as absent.
_HINT = 0.1
# What a softmax's score must be to count as sure, and the confidence of whatever falls just short.
_SURE, _NEARLY = 0.97, 0.89
# Below this score, a box that mostly coincides with a better one of its name is a second guess at the same thing.
_SECOND_GUESS, _SAME_PLACE = 0.5, 0.5
# Where red, green and blue differ by less than this on average, a picture is grey.
_GREY = 2


def detected_scene(photo: Photo, tools: Tools) -> Scene:
    """Raises `ImageError`."""
    from semlens.models.detector import load_detector

    model = tools.detector or DEFAULT_DETECTOR
    detector = load_detector(model, tools.device)
    names = taught_classes(model, detector.classes)
    size, found, softmax = detector.detect(photo.picture, _HINT)
    entities = _distinct([entity for detection in found for entity in _entities(detection, names, size)])
    # In scans and micrographs, COCO's detectors are sure of clocks and vases. Only a striking thing is believed there.
    wary = "toothbrush" in names.values() and _is_grey(photo.picture)
    entities = [
        replace(entity, confidence=min(entity.confidence, _NEARLY))
        if (softmax and entity.confidence < _SURE) or (wary and not _is_striking(entity.name))
        else entity
        for entity in entities
    ]
    # A detector that is sure of nothing may be out of its depth, and a scene with no entities proves no absence.
    if all(entity.confidence < MIN_CONFIDENCE for entity in entities):
        entities = []
    return Scene(tuple(entities), (), *size, searched=frozenset(names.values()), upright=True)


def pack(scene: Scene) -> bytes:
    """JSON, with the same bytes for the same scene."""
    return msgspec.json.encode(scene, order="deterministic")


def unpack(data: bytes) -> Scene:
    scene = msgspec.json.decode(data, type=Scene)
    entities = [
        replace(e, mask=Outline(b64decode(e.mask["json"]), e.mask["height"], e.mask["width"])) if e.mask else e
        for e in scene.entities
    ]
    return replace(scene, entities=tuple(entities), searched=_shared(scene.searched))


@lru_cache(maxsize=8)
def _shared(searched: frozenset[str] | None) -> frozenset[str] | None:
    """One copy for all the scenes of a detector."""
    return searched


def _entities(detection: Detection, names: Mapping[int, str], size: tuple[int, int]) -> Iterator[Entity]:
    left, top, right, bottom = (
        round(min(max(edge, 0.0), float(most)), 1) for edge, most in zip(detection.xyxy, size * 2, strict=True)
    )
    area, mask = (None, None) if detection.mask is None else (float(detection.mask.sum()), Outline.of(detection.mask))
    for index, score in detection.scores.items():
        if index in names and left < right and top < bottom:
            yield Entity(names[index], round(score, 3), xyxy=(left, top, right, bottom), area=area, mask=mask)


def _distinct(entities: list[Entity]) -> list[Entity]:
    from pycocotools.mask import iou

    ranked = sorted(entities, key=lambda entity: -entity.confidence)
    boxes = np.array([entity.xyxy for entity in ranked], float).reshape(-1, 4)
    boxes[:, 2:] -= boxes[:, :2]
    overlaps, kept = iou(boxes, boxes, [0] * len(boxes)), list[int]()
    for index, entity in enumerate(ranked):
        repeats = any(ranked[other].name == entity.name and overlaps[index, other] > _SAME_PLACE for other in kept)
        if entity.confidence >= _SECOND_GUESS or not repeats:
            kept.append(index)
    return [ranked[index] for index in kept]


def _is_grey(picture: Image) -> bool:
    return bool(np.ptp(np.asarray(picture.resize((64, 64))), axis=2).mean() < _GREY)


def _is_striking(name: str) -> bool:
    return name == "person" or noun(name) in everyday().conspicuous
