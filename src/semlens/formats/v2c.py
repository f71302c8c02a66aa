"""Video2Commonsense annotations: captions of videos, each with intentions, effects and attributes."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from semlens.core import InputError
from semlens.formats.atomic import KINDS
from semlens.formats.cells import as_text
from semlens.formats.columns import plain_names
from semlens.formats.json_records import open_json
from semlens.formats.text import read_text

_EXAMPLE = '{"video": ..., "caption": ..., "intention": [...], "effect": [...], "attribute": [...]}'


class Annotation(NamedTuple):
    video: str
    caption: str
    inferences: dict[str, list[str]]


def read_v2c(path: Path) -> list[Annotation]:
    """The release's {"video0": [{final_caption, intention, effect, attribute}, ...]}, or plain records."""
    annotations: list[Annotation] = []
    for record in open_json(path, read_text(path), _EXAMPLE)[1]:
        try:
            cells = record.plain
            if (video := cells.get("video", cells.get("videoid"))) is not None:
                annotations += _annotations(as_text(video), record.cells)
            else:
                by_video = msgspec.convert(record.cells, dict[str, list[dict[str, Any]]])
                annotations += (
                    own
                    for name, listed in by_video.items()
                    for one in listed
                    for own in _annotations(as_text(name), one)
                )
        except (ValueError, RecursionError) as error:
            raise InputError(f"{record.place}: {error}. Write V2C's own layout, or records {_EXAMPLE}.") from error
    if not annotations:
        raise InputError(f"{path} is empty. Write a record {_EXAMPLE} for each caption.")
    return annotations


def _annotations(video: str, written: dict[str, Any]) -> list[Annotation]:
    """V2C's `final_caption` is a list of tokens, and any other list is one of captions."""
    cells = {name.removesuffix("s"): written[spelled] for name, spelled in plain_names(written)}

    def texts(name: str) -> list[str]:
        value = cells.get(name) or []
        try:
            return list(
                filter(None, map(_text, value if isinstance(value, list) and name != "finalcaption" else [value]))
            )
        except ValueError as error:
            raise ValueError(f"the {name} of {video!r:.60} is not text, or a list of texts") from error

    if not (captions := texts("finalcaption") or texts("caption")):
        raise ValueError(f"{video!r:.60} has no caption")
    return [Annotation(video, caption, {kind: texts(kind) for kind in KINDS.values()}) for caption in captions]


def _text(value: Any) -> str:
    """From text, from its tokens, or from a pair of both."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], list):
        value = value[1]
    words = value.split() if isinstance(value, str) else msgspec.convert(value, list[str])
    return as_text(" ".join(word for word in words if word not in ("<sos>", "<eos>")))
