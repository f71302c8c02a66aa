"""COCO's captions, alone or in a file that also labels objects."""

import msgspec

from semlens.formats.captions import as_captions
from semlens.formats.coco import Id, Image, file_names


class _Annotation(msgspec.Struct, gc=False):
    image_id: Id
    caption: str | list[str] | None = None
    category_id: Id | None = None


class _File(msgspec.Struct):
    images: list[Image]
    annotations: list[_Annotation]
    captions: list[_Annotation] = []


def read_coco_captions(text: str) -> dict[str, tuple[str, ...]]:
    """The captions of each image that has any, by file name. Raises ValueError with the place of a fault."""
    data = msgspec.json.decode(text, type=_File, strict=False)
    names, found = file_names(data.images), dict[str, dict[str, None]]()
    for part, items in (("annotations", data.annotations), ("captions", data.captions)):
        for index, item in enumerate(items):
            if item.caption and item.category_id is None:  # With a category, it is about one object.
                captions = as_captions(item.caption, f"`$.{part}[{index}]`")
                found.setdefault(str(item.image_id), {}).update(dict.fromkeys(captions))
    if found and found.keys().isdisjoint(names):
        raise ValueError("no caption's image_id is the id of an image - at `$.annotations`")
    return {name: tuple(found[key]) for key, name in names.items() if found.get(key)}
