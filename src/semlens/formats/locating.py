"""Finding the folder that holds a file's images."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from semlens.core import InputError

# In place of a folder, for a file whose labels are wanted and whose images are not.
UNPLACED = Path("(unplaced)")


def usual_folders(path: Path) -> list[Path]:
    here = path.parent
    split = path.stem.rpartition("_")[2]  # instances_val2017.json lies in annotations/, beside val2017/
    return [here / "images", here, here / ".." / split, here / ".." / "images" / split, here / ".." / "images"]


def holds(folder: Path, name: str) -> bool:
    return os.path.isfile(os.path.join(folder, name))  # noqa: PTH113, PTH118 (faster, and safe on any text)


def image_folder(
    path: Path, given: Path | None, usual: Sequence[Path], names: Collection[str], prefixes: Sequence[str] = ("",)
) -> tuple[Path, str]:
    """The first folder that holds any of `names`, and the prefix that the name has there."""
    if given is UNPLACED:
        return UNPLACED, ""
    for folder in dict.fromkeys(usual) if given is None else [given]:
        for prefix in prefixes:
            if (folder / prefix.rpartition("/")[0]).is_dir() and any(holds(folder, prefix + name) for name in names):
                return folder, prefix
    raise InputError(
        f"None of the images of {path}, such as {prefixes[0] + next(iter(names))!r}, is "
        f"{'near it' if given is None else f'in {given}'}. Name the folder that those names start from with --images."
    )
