"""Recognising what the user pointed at, and finding its images."""

from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from semlens.core import InputError, Scene
from semlens.formats.coco import read_coco
from semlens.formats.dataset import Dataset, Sample
from semlens.formats.folder import image_sample, read_folder
from semlens.formats.gqa import read_gqa
from semlens.formats.images import SUFFIXES
from semlens.formats.text import read_text

MAX_ANNOTATION_BYTES = 2 * 2**30
_ACCEPTED = "Give a folder of images, a COCO instances file or a GQA scene graph file."


def read_input(path: Path, images: Path | None = None) -> Dataset:
    """Read a folder, one image, or an annotation file whose images are in `images` or near it."""
    if not path.exists():
        raise InputError(f"{path} does not exist. {_ACCEPTED}")
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        if images is not None:
            raise InputError(f"--images goes with an annotation file, and {path} is not one. Leave it out.")
        return read_folder(path) if path.is_dir() else Dataset("image", path.parent, [image_sample(path, path.parent)])

    text = read_text(path, MAX_ANNOTATION_BYTES)
    try:
        kind, read = _recognise(text)
    except ValueError as error:
        raise InputError(f"{path} cannot be audited: {error}. {_ACCEPTED}") from error
    try:
        scenes = read(text)
    except ValueError as error:
        raise InputError(f"{path} is not a valid {kind} file: {error}. Correct that entry.") from error
    if not scenes:
        raise InputError(f"{path} lists no images. {_ACCEPTED}")
    folder = _image_folder(path, images, scenes)
    return Dataset(kind, folder, [Sample(name, folder / name, scene) for name, scene in scenes.items()])


def _recognise(text: str) -> tuple[str, Callable[[str], dict[str, Scene]]]:
    top = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    if "images" in top and "annotations" in top:
        if "categories" not in top:
            raise ValueError("it is a COCO file with no `categories`, such as a captions file")
        return "COCO", read_coco
    first = bytes(next(iter(top.values()), b""))
    if first.startswith(b"{") and "objects" in msgspec.json.decode(first, type=dict[str, msgspec.Raw]):
        return "GQA", read_gqa
    raise ValueError("it has neither COCO's `images` and `annotations` nor GQA's `objects` for each image")


def _image_folder(path: Path, given: Path | None, names: Iterable[str]) -> Path:
    here = path.parent
    split = path.stem.rpartition("_")[2]  # instances_val2017.json lies in annotations/, beside val2017/
    usual = [
        here / "images",
        here,
        here / ".." / split,
        here / ".." / "images" / split,
        here / ".." / "images",
    ]
    for folder in usual if given is None else [given]:
        if folder.is_dir() and any((folder / name).is_file() for name in names):
            return folder
    raise InputError(
        f"None of the images of {path}, such as {next(iter(names))!r}, is "
        f"{'near it' if given is None else f'in {given}'}. Name their folder with --images."
    )
