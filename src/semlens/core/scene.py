"""Scenes: what is known about one picture."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

type Corners = tuple[float, float, float, float]


def area(box: Corners) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(a: Corners, b: Corners) -> float:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def _check_confidence(value: float) -> None:
    if not 0 <= value <= 1:
        raise ValueError(f"a confidence lies between 0 and 1, got {value}")


@dataclass(frozen=True, slots=True)
class Entity:
    """One thing in a picture, or a `crowd` of them under one outline.

    `xyxy` is its box in pixels: left, top, right, bottom. `area` counts the pixels it covers, where that is
    known. `attributes` map to confidences. `np.asarray(mask)` is a boolean array of the scene's height and
    width, and `depth` grows away from the camera.
    """

    name: str
    confidence: float = 1.0
    attributes: Mapping[str, float] = field(default_factory=dict)
    xyxy: tuple[float, float, float, float] | None = None
    area: float | None = None
    crowd: bool = False
    mask: Any = field(default=None, compare=False, repr=False)
    depth: float | None = None

    def __post_init__(self) -> None:
        for value in (self.confidence, *self.attributes.values()):
            _check_confidence(value)
        if self.xyxy is not None and not (self.xyxy[0] <= self.xyxy[2] and self.xyxy[1] <= self.xyxy[3]):
            raise ValueError(f"a box is (left, top, right, bottom), got {self.xyxy} for {self.name!r}")


@dataclass(frozen=True, slots=True)
class Relation:
    """`subject` and `object` index the scene's entities."""

    subject: int
    predicate: str
    object: int
    confidence: float = 1.0

    def __post_init__(self) -> None:
        _check_confidence(self.confidence)


@dataclass(frozen=True, slots=True)
class Scene:
    """Entities and their relations.

    `searched` holds the names that the source looked for everywhere in the picture, so that having no such
    entity is evidence of absence. It is None for an open source, which lists only what it noticed.

    An `upright` scene's coordinates are known to be those of the picture as a viewer shows it, after EXIF's turn.
    """

    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    width: float | None = None
    height: float | None = None
    searched: frozenset[str] | None = None
    upright: bool = False

    def __post_init__(self) -> None:
        for relation in self.relations:
            if not all(0 <= index < len(self.entities) for index in (relation.subject, relation.object)):
                raise ValueError(f"{relation} names an entity outside the scene's {len(self.entities)}")

    def coverage(self, entity: Entity) -> float | None:
        """The share of the picture that `entity` covers, by its area or else by its box."""
        if not self.width or not self.height:
            return None
        if entity.area is not None:
            return entity.area / (self.width * self.height)
        if entity.xyxy is None:
            return None
        return area(entity.xyxy) / (self.width * self.height)
