"""Recognising what the user pointed at."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from semlens.core import InputError, Scene
from semlens.formats.coco import read_coco
from semlens.formats.columns import columns_of
from semlens.formats.dataset import Dataset, Sample
from semlens.formats.folder import files_below, image_sample, is_image, read_folder
from semlens.formats.gqa import read_gqa
from semlens.formats.gqa_questions import read_gqa_questions
from semlens.formats.imagefolder import METADATA, read_question_folder
from semlens.formats.json_records import open_json
from semlens.formats.locating import image_folder, usual_folders
from semlens.formats.records import Record, read_records
from semlens.formats.sources import open_records, syntax_of
from semlens.formats.text import read_text
from semlens.formats.vqa import read_vqa

_ACCEPTED = "Give a folder of images, a COCO instances file, GQA scene graphs or a file of questions."
_LIST = re.compile(rb"\[\s*\{")


class _First(msgspec.Struct, array_like=True):
    item: msgspec.Raw


def read_input(path: Path, images: Path | None = None) -> Dataset:
    """Read a folder, one image, or a file of annotations or questions whose images are in it, `images` or near it."""
    if not path.exists():
        raise InputError(f"{path} does not exist. {_ACCEPTED}")
    if path.is_dir() or is_image(path):
        files = files_below(path) if path.is_dir() else []
        if dataset := read_question_folder(path, files, images):
            return dataset
        if images is not None:
            raise InputError(f"--images goes with an annotation file, and {path} is not one. Leave it out.")
        if path.is_dir():
            return read_folder(path, files)
        return Dataset("image", path.parent, [image_sample(path, path.parent)])
    if (syntax := syntax_of(path)) == "object":
        return _read_object(path, read_text(path), images)
    return _read_records(path, *open_records(path, syntax), images)


def _read_object(path: Path, text: str, images: Path | None) -> Dataset:
    try:
        top = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError) as error:
        if "trailing characters" in str(error):
            return _read_records(path, *open_json(path, text), images)
        raise InputError(f"{path} cannot be audited: {error}. {_ACCEPTED}") from error

    if "images" in top and "annotations" in top:
        if "categories" not in top:
            raise InputError(
                f"{path} cannot be audited: it is COCO with no `categories`, such as a captions file. {_ACCEPTED}"
            )
        return _read_scenes(path, "COCO", read_coco, text, images)
    if parts := {part for part in ("questions", "annotations") if _is_vqa(_keys(top.get(part)))}:
        return read_vqa(path, text, parts, images)
    first = _keys(next(iter(top.values()), None))
    if "objects" in first:
        return _read_scenes(path, "GQA", read_gqa, text, images)
    if "imageId" in first:
        return read_gqa_questions(path, top, images)
    if _is_record(key for key, raw in top.items() if not _LIST.match(raw) or key == "conversations"):
        return _read_records(path, *open_json(path, text), images)
    if len(lists := [raw for raw in top.values() if _LIST.match(raw) and _is_record(_keys(raw))]) == 1:
        return _read_records(path, *open_json(path, bytes(lists[0]).decode()), images)
    raise InputError(
        f"{path} cannot be audited: it has neither COCO's `images` and `annotations`, nor GQA's `objects` for each "
        f"image, nor one list of records with an image and a question. {_ACCEPTED}"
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


def _is_record(keys: Iterable[str]) -> bool:
    try:
        return columns_of(tuple(keys)).complete
    except ValueError:  # Reading the record will name the place.
        return True


def _read_records(path: Path, kind: str, records: Iterator[Record], images: Path | None) -> Dataset:
    return read_records("imagefolder" if METADATA.fullmatch(path.name) else kind, path, records, images)


def _read_scenes(
    path: Path, kind: str, read: Callable[[str], dict[str, Scene]], text: str, images: Path | None
) -> Dataset:
    try:
        scenes = read(text)
    except ValueError as error:
        raise InputError(f"{path} is not a valid {kind} file: {error}. Correct that entry.") from error
    if not scenes:
        raise InputError(f"{path} lists no images. {_ACCEPTED}")
    folder, _ = image_folder(path, images, usual_folders(path), scenes)
    return Dataset(kind, folder, [Sample(name, folder / name, scene) for name, scene in scenes.items()])
