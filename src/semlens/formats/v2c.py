"""Video2Commonsense annotations: captions of videos, each with intentions, effects and attributes."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from semlens.core import InputError
from semlens.formats.atomic import KINDS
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
    annotations = []
    for record in open_json(path, read_text(path), _EXAMPLE)[1]:
        try:
            if "video" in dict(plain_names(record.cells)):
                annotations.append(_annotation(None, record.cells))
            else:
                by_video = msgspec.convert(record.cells, dict[str, list[dict[str, Any]]])
                annotations += (_annotation(video, cells) for video, own in by_video.items() for cells in own)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{record.place}: {error}. Write V2C's own layout, or records {_EXAMPLE}.") from error
    if not annotations:
        raise InputError(f"{path} is empty. Write a record {_EXAMPLE} for each caption.")
    return annotations


def _annotation(video: str | None, written: dict[str, Any]) -> Annotation:
    cells = {name: written[spelled] for name, spelled in plain_names(written)}
    video = video or msgspec.convert(cells["video"], str)
    if not (caption := _text(cells.get("finalcaption") or cells.get("caption") or "")):
        raise ValueError(f"{video!r:.60} has no caption")
    listed = {kind: msgspec.convert(cells.get(kind) or [], str | list[Any]) for kind in KINDS.values()}
    texts = {kind: map(_text, [own] if isinstance(own, str) else own) for kind, own in listed.items()}
    return Annotation(video, caption, {kind: list(filter(None, own)) for kind, own in texts.items()})


def _text(value: Any) -> str:
    """From text, from its tokens, or from a pair of both."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], list):
        value = value[1]
    words = value.split() if isinstance(value, str) else msgspec.convert(value, list[str])
    return " ".join(word for word in words if word not in ("<sos>", "<eos>"))
