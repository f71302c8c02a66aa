"""What a request says about its image, as a sample."""

import json
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from semlens.core import Entity, Relation, Scene
from semlens.formats import Photo, Question, Sample
from semlens.formats.listed_options import with_listed_options
from semlens.formats.listing import MAX_OPTIONS, checked
from semlens.formats.masks import Outline
from semlens.knowledge import everyday
from semlens.language import noun
from semlens.service.errors import invalid
from semlens.service.fields import Body, Name, Text
from semlens.service.images import as_sample
from semlens.service.limits import MAX_COORDINATES, MAX_OBJECTS, MAX_TEXTS

# Labelling tools let an outline stray a little past the edge.
_MARGIN = 0.02
# Filling a polygon takes memory by its length, here in times round the image.
_LONGEST_OUTLINE = 20

Polygon = Annotated[list[float], Field(min_length=6, max_length=MAX_COORDINATES)]


class LabelledObject(Body):
    """It needs a box or polygons, in pixels of the image as a viewer shows it."""

    name: Name
    box: tuple[float, float, float, float] | None = Field(None, description="Left, top, right, bottom.")
    polygons: list[Polygon] = Field([], max_length=50, description="Its outline, as in COCO: x, y, x, y, ...")
    attributes: list[Name] = Field([], max_length=20)
    crowd: bool = Field(False, description="Several under one outline.")
    depth: float | None = Field(None, gt=0, description="Its distance from the camera.")


class LabelledRelation(Body):
    """`subject` and `object` are places in `objects`, from 0."""

    subject: int = Field(ge=0)
    predicate: Name
    object: int = Field(ge=0)


class LabelledQuestion(Body):
    question: Text
    answer: Text
    options: list[Text] = Field([], max_length=MAX_OPTIONS, description="For multiple choice. One is the answer.")


class Labels(Body):
    captions: list[Text] = Field([], max_length=MAX_TEXTS, description="True statements about the image.")
    objects: list[LabelledObject] = Field([], max_length=MAX_OBJECTS, description="Every instance of each name given.")
    absent: list[Name] = Field([], max_length=MAX_OBJECTS, description="Things that are surely not in the image.")
    complete: bool = Field(False, description="Whether large everyday things that `objects` lacks are absent.")
    relations: list[LabelledRelation] = Field([], max_length=MAX_OBJECTS)
    questions: list[LabelledQuestion] = Field([], max_length=MAX_TEXTS)

    def sample(self, photo: Photo) -> Sample:
        questions = tuple(_question(given, f"questions.{index}") for index, given in enumerate(self.questions))
        scene = self._scene(*photo.picture.size)
        return replace(as_sample(photo), scene=scene, questions=questions, captions=tuple(self.captions))

    def _scene(self, width: int, height: int) -> Scene | None:
        for index, relation in enumerate(self.relations):
            if max(relation.subject, relation.object) >= len(self.objects) or relation.subject == relation.object:
                raise invalid(f"relations.{index}", f"give the places of two of the {len(self.objects)} objects.")
        if not self.objects:
            if self.absent or self.complete:
                raise invalid("objects", "absent and complete count only beside objects. List what is there too.")
            return None
        present = {noun(given.name) for given in self.objects}
        if both := [name for name in self.absent if noun(name) in present]:
            raise invalid("absent", f"{both[0]!r} is also among the objects. Leave out one of them.")
        others = [name.text for name in everyday().conspicuous] if self.complete else []
        return Scene(
            tuple(_entity(given, width, height, f"objects.{index}") for index, given in enumerate(self.objects)),
            tuple(Relation(given.subject, given.predicate, given.object) for given in self.relations),
            width,
            height,
            searched=frozenset([*(given.name for given in self.objects), *self.absent, *others]),
            upright=True,
        )


def _question(given: LabelledQuestion, place: str) -> Question:
    question = checked(with_listed_options(Question(given.question, (given.answer,), tuple(given.options))), place)
    if len(set(question.options)) < len(question.options):
        raise invalid(place, "two options are the same. Leave one out.")
    if question.options and not set(question.answers) <= set(question.options):
        raise invalid(place, "the answer is not among the options. Give the text of one.")
    return question


def _entity(given: LabelledObject, width: int, height: int, place: str) -> Entity:
    if any(len(polygon) % 2 for polygon in given.polygons):
        raise invalid(place, "a polygon has an odd count of numbers. Give x, y for each corner.")
    rings = [np.reshape(polygon, (-1, 2)) for polygon in given.polygons]
    if given.box is None and not rings:
        raise invalid(place, "give a box, or polygons.")
    corners = np.concatenate(rings if given.box is None else [np.reshape(given.box, (2, 2)), *rings])
    if (np.abs(corners / (width, height) - 0.5) > 0.5 + _MARGIN).any():
        raise invalid(place, f"it lies outside the image, which has {width} x {height} pixels.")
    left, top, right, bottom = given.box or (*corners.min(0).tolist(), *corners.max(0).tolist())
    if right - left < 1 or bottom - top < 1:
        raise invalid(place, "it is under a pixel wide or high. A box is left, top, right, bottom, in pixels.")
    outline: dict[str, Any] = {}
    if rings:
        edges = [np.roll(ring, -1, axis=0) - ring for ring in rings]
        if sum(np.abs(steps).sum() for steps in edges) > _LONGEST_OUTLINE * 2 * (width + height):
            raise invalid(place, f"its outline is over {_LONGEST_OUTLINE} times as long as the image's. Simplify it.")
        area = sum(abs(ring[:, 0] @ e[:, 1] - ring[:, 1] @ e[:, 0]) / 2 for ring, e in zip(rings, edges, strict=True))
        outline = {"area": float(area), "mask": Outline(json.dumps(given.polygons).encode(), height, width)}
    attributes, box = dict.fromkeys(given.attributes, 1.0), (left, top, right, bottom)
    return Entity(given.name, attributes=attributes, xyxy=box, crowd=given.crowd, depth=given.depth, **outline)
