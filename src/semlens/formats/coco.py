"""COCO instance annotations. LVIS files, which say per image what was looked for, are read too."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from semlens.core import Entity, Scene
from semlens.formats.masks import Outline

Id = int | str

# COCO's names that mean something else without their supercategory.
FULL_NAMES = {("electronic", "mouse"): "computer mouse", ("electronic", "remote"): "remote control",
              ("indoor", "hair drier"): "hair dryer"}  # fmt: skip


class Image(msgspec.Struct, gc=False, kw_only=True):
    id: Id
    file_name: str = ""
    coco_url: str = ""


class _Image(Image, gc=False, kw_only=True):
    width: float
    height: float
    neg_category_ids: list[Id] | None = None
    not_exhaustive_category_ids: list[Id] | None = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: list[float] | None = None
    area: float | None = None
    iscrowd: bool | float | None = None
    score: float = 1.0
    segmentation: msgspec.Raw = msgspec.Raw()
    caption: msgspec.Raw = msgspec.Raw()


class _Category(msgspec.Struct):
    id: Id
    name: str
    supercategory: str | None = None


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def read_coco(text: str) -> dict[str, Scene]:
    """The scene of each image, by file name. Raises ValueError with the place of a fault."""
    data = msgspec.json.decode(text, type=_File, strict=False)
    names = {str(c.id): FULL_NAMES.get((c.supercategory or "", c.name.lower()), c.name) for c in data.categories}
    images = {str(image.id): image for image in data.images}
    files = file_names(data.images)
    if len(names) < len(data.categories):
        raise ValueError("two categories have the same id, so labels cannot be told apart - at `$.categories`")

    entities: defaultdict[str, list[Entity]] = defaultdict(list)
    for index, annotation in enumerate(data.annotations):
        if annotation.category_id is None and len(annotation.caption):
            continue
        try:
            key = str(annotation.image_id)
            entities[key].append(_entity(annotation, names, images.get(key)))
        except ValueError as error:
            raise ValueError(f"{error} - at `$.annotations[{index}]`") from error
    if entities and entities.keys().isdisjoint(images):
        raise ValueError("no annotation's image_id is the id of an image - at `$.annotations`")

    # A file cut down to some classes often still declares them all. Only those in use were looked for.
    in_use = frozenset(entity.name for found in entities.values() for entity in found)
    scenes: dict[str, Scene] = {}
    for key, image in images.items():
        searched = in_use if image.neg_category_ids is None else _searched(image, entities[key], names)
        scenes[files[key]] = Scene(tuple(entities[key]), width=image.width, height=image.height, searched=searched)
    return scenes


def _searched(image: _Image, entities: list[Entity], names: dict[str, str]) -> frozenset[str]:
    """LVIS lists the classes that are absent, and those of which some instances have no label."""
    absent, partial = (
        {names[str(own)] for own in ids or () if str(own) in names}
        for ids in (image.neg_category_ids, image.not_exhaustive_category_ids)
    )
    whole = () if image.not_exhaustive_category_ids is None else {entity.name for entity in entities} - partial
    return frozenset(absent.union(whole))


def file_names(images: Sequence[Image]) -> dict[str, str]:
    """By id. Raises ValueError unless both are distinct."""
    names, seen = dict[str, str](), set[str]()
    for index, image in enumerate(images):
        name = image.file_name.replace("\\", "/") or image.coco_url.rpartition("/")[2]
        if str(image.id) in names:
            raise ValueError(f"two images have the same id, so labels cannot be told apart - at `$.images[{index}]`")
        if not name or name in seen:
            fault = f"{name!r} is listed twice" if name else "an image has no file_name"
            raise ValueError(f"{fault} - at `$.images[{index}]`")
        names[str(image.id)] = name
        seen.add(name)
    return names


def _entity(annotation: _Annotation, names: dict[str, str], image: _Image | None) -> Entity:
    if (name := names.get(str(annotation.category_id))) is None:
        raise ValueError(f"category_id {annotation.category_id!r} is not among the categories")
    xyxy = None
    if annotation.bbox:
        if len(annotation.bbox) != 4:
            raise ValueError(f"a bbox is [x, y, width, height], got {annotation.bbox}")
        x, y, width, height = annotation.bbox
        xyxy = (min(x, x + width), min(y, y + height), max(x, x + width), max(y, y + height))
    # Exporters write an area of 0 and an empty outline when they have only the box.
    outlined = image and len(annotation.segmentation) > len("[[0,0]]")
    mask = Outline(annotation.segmentation, round(image.height), round(image.width)) if image and outlined else None
    area, crowd = annotation.area or None, bool(annotation.iscrowd)
    return Entity(name, annotation.score, xyxy=xyxy, area=area, crowd=crowd, mask=mask)
