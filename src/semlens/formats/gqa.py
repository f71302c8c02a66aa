"""GQA scene graphs."""

import msgspec

from semlens.core import Entity, Relation, Scene
from semlens.formats.cells import as_attributes


class _Relation(msgspec.Struct, gc=False):
    name: str
    object: str | int


class _Object(msgspec.Struct, gc=False):
    name: str
    x: float
    y: float
    w: float
    h: float
    attributes: tuple[str, ...] = ()
    relations: tuple[_Relation, ...] = ()


class _Graph(msgspec.Struct, gc=False):
    width: float
    height: float
    objects: dict[str, _Object]


def read_gqa(text: str) -> dict[str, Scene]:
    """The scene of each image, by file name. Raises ValueError with the place of a fault."""
    scenes = {}
    for key, raw in sorted(msgspec.json.decode(text, type=dict[str, msgspec.Raw]).items(), key=lambda item: item[0]):
        try:
            scenes[f"{key}.jpg"] = _scene(msgspec.json.decode(raw, type=_Graph, strict=False))
        except ValueError as error:
            raise ValueError(f"{error} of image {key!r}") from error
    return scenes


def _scene(graph: _Graph) -> Scene:
    index = {key: position for position, key in enumerate(graph.objects)}
    entities = tuple(
        Entity(o.name, attributes=as_attributes(o.attributes), xyxy=(o.x, o.y, o.x + o.w, o.y + o.h))
        for o in graph.objects.values()
    )
    relations = tuple(
        Relation(index[key], relation.name.strip().lower(), index[str(relation.object)])
        for key, subject in graph.objects.items()
        for relation in subject.relations
        if str(relation.object) in index
    )
    return Scene(entities, relations, graph.width, graph.height)
