"""A folder of images with no labels."""

import os
from collections.abc import Callable
from pathlib import Path

from semlens.core import InputError
from semlens.formats.dataset import Dataset, Sample
from semlens.formats.images import SUFFIXES


def files_below(folder: Path) -> list[Path]:
    """Links are followed. Hidden files and folders are left out."""
    files: list[Path] = []
    visited = set()

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Make it readable, or move it.")

    for root, folders, names in os.walk(folder, followlinks=True, onerror=refuse):
        here = Path(root)
        if (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        files += (here / name for name in sorted(names) if not name.startswith("."))
    return files


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_folder(folder: Path, files: list[Path]) -> Dataset:
    """Every image among `files`, in order of name."""
    samples = [image_sample(path, folder) for path in files if is_image(path)]
    if not samples:
        raise InputError(
            f"{folder} holds no images, in it or below it. Give a folder of JPEG, PNG, WebP or TIFF files, "
            "or a file of annotations, questions or captions."
        )
    return Dataset("folder", folder, sorted(samples, key=lambda sample: sample.name))


def named_images(given: list[Path], wanted: Callable[[Path], bool] = is_image) -> list[tuple[str, Path]]:
    """The files, and the `wanted` ones in and below the folders, each with its path as text."""
    if missing := next((path for path in given if not path.exists()), None):
        raise InputError(f"Cannot use the image {missing}: the file is missing.")
    files = [own for path in given for own in (filter(wanted, files_below(path)) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"{given[0]} holds no images, in it or below it. Give JPEG, PNG, WebP or TIFF files.")
    return [(_as_text(str(path)), path) for path in files]


def image_sample(path: Path, folder: Path) -> Sample:
    return Sample(_as_text(path.relative_to(folder).as_posix()), path)


def _as_text(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "backslashreplace")
