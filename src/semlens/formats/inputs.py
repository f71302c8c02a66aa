"""Recognising what the user pointed at."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec

from semlens.core import InputError
from semlens.formats.annotations import clevr_dataset, coco_dataset, gqa_dataset
from semlens.formats.columns import columns_of
from semlens.formats.dataset import Dataset
from semlens.formats.folder import files_below, image_sample, is_image, read_folder
from semlens.formats.gqa_questions import read_gqa_questions
from semlens.formats.imagefolder import METADATA, read_question_folder, with_captions
from semlens.formats.json_records import open_json
from semlens.formats.records import Record, kind_of, read_records
from semlens.formats.sources import open_records, syntax_of
from semlens.formats.text import json_fault, read_text
from semlens.formats.vqa import read_vqa

_ACCEPTED = "Give a folder of images, COCO, GQA or CLEVR annotations, or a file of questions or captions."
_OWN_LISTS = ("conversations", "sentences", "captions")
_TEXTS = re.compile(rb'(?:\[\s*)?["\]]')
_LIST = re.compile(rb"\[\s*\{")


class _First(msgspec.Struct, array_like=True):
    item: msgspec.Raw


def read_input(path: Path, images: Path | None = None) -> Dataset:
    """Read a folder, one image, or a file of labels or questions whose images are in it, in `images` or near it."""
    if not path.exists():
        raise InputError(f"{path} does not exist. {_ACCEPTED}")
    if path.is_dir() or is_image(path):
        files = files_below(path) if path.is_dir() else []
        if dataset := read_question_folder(path, files, images):
            return dataset
        if images is not None:
            raise InputError(f"--images goes with an annotation file, and {path} is not one. Leave it out.")
        if path.is_dir():
            return with_captions(read_folder(path, files), files)
        return Dataset("image", path.parent, [image_sample(path, path.parent)])
    if (syntax := syntax_of(path)) == "object":
        return _read_object(path, read_text(path), images)
    if syntax == "records":
        return _read_json(path, read_text(path), images)
    return _read_records(path, *open_records(path, syntax), images)


def _read_object(path: Path, text: str, images: Path | None) -> Dataset:
    try:
        top = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError) as error:
        if "trailing characters" in str(error):
            return _read_json(path, text, images)
        fix = "Correct it, or save it again." if text.lstrip().startswith("{") else _ACCEPTED
        raise InputError(f"{path} cannot be used: {json_fault(error, text)}. {fix}") from error

    if "images" in top and "annotations" in top:
        return coco_dataset(path, text, "categories" in top, images)
    if _is_clevr(top) or _is_clevr(_keys(top.get("scenes"))):
        return clevr_dataset(path, text, images)
    if parts := {part for part in ("questions", "annotations") if _is_vqa(_keys(top.get(part)))}:
        return read_vqa(path, text, parts, images)
    first = _keys(next(iter(top.values()), None))
    if "objects" in first:
        return gqa_dataset(path, text, images)
    if "imageId" in first:
        return read_gqa_questions(path, top, images)
    if top and all(is_image(Path(name)) and _TEXTS.match(raw) for name, raw in top.items()):
        listed = msgspec.json.encode([{"image": name, "captions": raw} for name, raw in top.items()])
        return _read_json(path, listed.decode(), images)
    for captions in (False, True):
        if _is_record((key for key, raw in top.items() if not _LIST.match(raw) or key in _OWN_LISTS), captions):
            return _read_json(path, text, images)
        if len(lists := [raw for raw in top.values() if _LIST.match(raw) and _is_record(_keys(raw), captions)]) == 1:
            return _read_json(path, bytes(lists[0]).decode(), images)
    raise InputError(
        f"{path} cannot be used: it has neither COCO's `images` and `annotations`, nor GQA's `objects` for each image, "
        f"nor CLEVR's `scenes`, nor one list of records with an image and a question or caption. {_ACCEPTED}"
    )


def _keys(raw: msgspec.Raw | None) -> set[str]:
    """The keys of an object, or of the first in a list."""
    if raw is not None and _LIST.match(raw):
        raw = msgspec.json.decode(raw, type=_First).item
    if raw is None or memoryview(raw)[0] != ord("{"):
        return set()
    return set(msgspec.json.decode(raw, type=dict[str, msgspec.Raw]))


def _is_vqa(keys: set[str]) -> bool:
    return {"question_id", "image_id"} <= keys and not _is_record(keys)


def _is_record(keys: Iterable[str], captions: bool = False) -> bool:
    try:
        columns = columns_of(tuple(keys))
    except ValueError:  # Reading the record will name the place.
        return True
    return columns.readable if captions else columns.complete


def _is_clevr(keys: Collection[str]) -> bool:
    return "image_filename" in keys and "objects" in keys and not _is_record(keys, captions=True)


def _read_json(path: Path, text: str, images: Path | None) -> Dataset:
    first = next(open_json(path, text)[1], None)
    if first and _is_clevr(first.cells):
        return clevr_dataset(path, text, images)
    return _read_records(path, *open_json(path, text), images)


def _read_records(path: Path, kind: str, records: Iterator[Record], images: Path | None) -> Dataset:
    kind, records = kind_of("imagefolder" if METADATA.fullmatch(path.name) else kind, records)
    return read_records(kind, path, records, images)
