"""The names of a detector's classes."""

import re
from collections.abc import Mapping

from semlens.core import ModelError
from semlens.formats.coco import FULL_NAMES

DEFAULT_DETECTOR = "facebook/detr-resnet-50"

_UNNAMED = re.compile(r"n/a|label_\d+|_*background_*|no[ _]object|", re.I)
# COCO numbered these and never labelled them, so its detectors name them and cannot find them.
_NEVER_LABELLED = {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}
_COCO_SPELLINGS = {short: full for (_, short), full in FULL_NAMES.items()} | {
    "aeroplane": "airplane", "motorbike": "motorcycle", "sofa": "couch", "pottedplant": "potted plant",
    "diningtable": "dining table", "tvmonitor": "tv",
}  # fmt: skip


def taught_classes(model: str, classes: Mapping[int, str]) -> dict[int, str]:
    """`class_names`, of a detector that must have some."""
    if not (names := class_names(classes)):
        raise ModelError(f"{model} has no names for its classes. Put them in id2label, in its config.json.")
    return names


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
