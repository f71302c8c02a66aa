"""The images of AGAT and SEED as arrays of bytes, with their classes, and drawing batches from them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from semlens.core import ImageError, InputError
from semlens.formats import decode
from semlens.formats.folder import named_images
from semlens.formats.images import read_bytes
from semlens.formats.stacks import MAX_BYTES, as_stack, read_array
from semlens.models.small.convnet import fitted
from semlens.runtime import progress_bar
from semlens.training.splitting import kept_back

_MOST_HELD_OUT, _FEWEST = 5000, 10
# "train" alone may well be a class.
_TRAINING, _TESTING = {"train", "training"}, {"test", "testing", "val", "valid", "validation", "dev"}


@dataclass(frozen=True)
class Pictures:
    """`names` has each image's class, if they have any, and `files` its file, if they came from a folder."""

    images: Tensor
    names: list[str]
    files: list[Path]

    def __getitem__(self, rows: list[int]) -> Pictures:
        names = [self.names[row] for row in rows] if self.names else []
        files = [self.files[row] for row in rows] if self.files else []
        return Pictures(self.images[rows], names, files)

    def digests(self) -> list[bytes]:
        return [hashlib.sha256(own).digest() for own in self.images.numpy()]

    def labels(self, classes: list[str]) -> Tensor:
        places = {name: place for place, name in enumerate(classes)}
        return torch.tensor([places.get(name, -1) for name in self.names], dtype=torch.long)

    def fingerprint(self) -> str:
        return hashlib.sha256(b"".join(self.digests()) + ascii(self.names).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Batches:
    """Lessons for the loop. Each is the rows of some images, and a generator for all else that is drawn."""

    count: int
    size: int
    seed: int

    def lesson(self, number: int) -> tuple[Tensor, torch.Generator]:
        draw = torch.Generator().manual_seed((self.seed * 10**9 + number) % 2**63)
        return torch.randint(self.count, (self.size,), generator=draw), draw


def read_pictures(
    path: Path, size: int, limit: int | None, needs_classes: bool, skipped: dict[str, str], progress: bool
) -> Pictures:
    """A folder's classes are its subfolders. An array's are in the file that has "labels" for "images" in its name."""
    pictures = (
        _of_folder(path, size, limit, needs_classes, skipped, progress) if path.is_dir() else _of_array(path, limit)
    )
    if needs_classes and not pictures.names:
        raise InputError(
            f"--recipe agat needs classes, and {path} has none. Give a folder with a subfolder for each, or an array "
            'beside a file that has "labels" for "images" in its name, as train-labels.npy has for train-images.npy.'
        )
    return pictures


def _of_array(path: Path, limit: int | None) -> Pictures:
    stack, names = as_stack(path, read_array(path)), []
    beside = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
    if beside != path and beside.exists():
        if (labels := read_array(beside)).size != len(stack):
            raise InputError(
                f"{beside} has the shape {labels.shape}, for {len(stack):,} images. Give one class for each image."
            )
        if labels.dtype.kind == "f" and (odd := np.flatnonzero(labels != labels.round())).size:
            raise InputError(
                f"{beside} has {labels.flat[odd[0]]} at index {odd[0]}. Give each image a whole number or a name."
            )
        listed = labels.ravel()[:limit].tolist()
        names = [own.decode(errors="replace") if isinstance(own, bytes) else str(own) for own in listed]
    return Pictures(torch.from_numpy(np.array(stack[:limit], order="C")), names, [])


def _of_folder(
    path: Path, size: int, limit: int | None, needs_classes: bool, skipped: dict[str, str], progress: bool
) -> Pictures:
    named, arrays, files = named_images([path]), [], []
    tops = {(top := file.relative_to(path).parts[0]).lower(): path / top for _, file in named}
    train, test = (min((tops[name] for name in own & tops.keys()), default=None) for own in (_TRAINING, _TESTING))
    if train and test and needs_classes:
        raise InputError(f"The subfolders of {path} are splits, not classes. Give {train}, with --test {test}.")
    named.sort(key=lambda own: hashlib.sha256(own[1].relative_to(path).as_posix().encode(errors="replace")).digest())
    if len(named := named[:limit]) * 3 * size**2 > MAX_BYTES:
        raise InputError(f"{path} would take over {MAX_BYTES:,} bytes. Give a --limit, or --set a smaller size.")
    with progress_bar("Reading", len(named), progress) as advance:
        for name, file in named:
            try:
                arrays.append(fitted(decode(read_bytes(file), 2 * size), (3, size, size)))
                files.append(file)
            except ImageError as error:
                skipped[name] = str(error)
            advance()
    if not files:
        raise InputError(f"No image in {path} can be used. {named[0][0]}: {skipped[named[0][0]]}. Check the files.")
    classes = [] if train and test else [file.relative_to(path).parts[0] for file in files if file.parent != path]
    if classes and (stray := next((file for file in files if file.parent == path), None)) and needs_classes:
        raise InputError(f"{stray} is in no class's folder. Move it into one, or away.")
    return Pictures(torch.from_numpy(np.array(arrays, order="C")), classes if len(classes) == len(files) else [], files)


def parted(whole: Pictures, test: Pictures | None, share: float | None, seed: int) -> tuple[Pictures, Pictures]:
    """For training and for testing. Copies of an image are on one side."""
    digests = whole.digests()
    if test is None:
        kept = kept_back(digests, lambda own: own + str(seed).encode(), len(set(digests)), share, _MOST_HELD_OUT)
        test = whole[[row for row, own in enumerate(digests) if own in kept]]
    if test.images.shape[1:] != whole.images.shape[1:]:
        raise InputError(f"--test has images of the shape {tuple(test.images.shape[1:])}, unlike those to train on.")
    if whole.names and (unknown := set(test.names) - set(whole.names)):
        raise InputError(f"--test has the class {min(unknown)!r}, and the input has {sorted(set(whole.names))!r:.200}.")
    kept = set(test.digests())
    if len((train := whole[[row for row, own in enumerate(digests) if own not in kept]]).images) < _FEWEST:
        raise InputError(f"Only {len(train.images)} images are left to train on, and {len(kept)} to test on. Add more.")
    return train, test
