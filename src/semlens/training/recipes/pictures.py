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

_HELD_OUT, _MOST_HELD_OUT, _FEWEST = 0.15, 5000, 10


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
    if not path.is_dir():
        stack = as_stack(path, read_array(path))
        beside = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
        labels = read_array(beside).ravel().tolist() if beside != path and beside.exists() else []
        if labels and len(labels) != len(stack):
            raise InputError(f"{beside} has {len(labels):,} labels for {len(stack):,} images.")
        return Pictures(torch.from_numpy(np.array(stack[:limit], order="C")), list(map(str, labels[:limit])), [])
    named, arrays, files = named_images([path]), [], []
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
    classes = [file.relative_to(path).parts[0] for file in files if file.parent != path]
    if classes and (stray := next((file for file in files if file.parent == path), None)) and needs_classes:
        raise InputError(f"{stray} is in no class's folder. Move it into one, or away.")
    stack = np.array(arrays, np.uint8).reshape(-1, 3, size, size)
    return Pictures(torch.from_numpy(np.ascontiguousarray(stack)), classes if len(classes) == len(files) else [], files)


def parted(whole: Pictures, test: Pictures | None, share: float | None, seed: int) -> tuple[Pictures, Pictures]:
    """For training and for testing. Copies of an image are on one side."""
    digests = whole.digests()
    if test is None:
        order = sorted(set(digests), key=lambda own: hashlib.sha256(own + str(seed).encode()).digest())
        count = min(round(_HELD_OUT * len(order)), _MOST_HELD_OUT) if share is None else round(share * len(order))
        kept = set(order[: max(count, 1)])
        test = whole[[row for row, own in enumerate(digests) if own in kept]]
    if test.images.shape[1:] != whole.images.shape[1:]:
        raise InputError(f"--test has images of the shape {tuple(test.images.shape[1:])}, unlike those to train on.")
    if whole.names and (unknown := set(test.names) - set(whole.names)):
        raise InputError(f"--test has the class {min(unknown)!r}, and the input has {sorted(set(whole.names))!r:.200}.")
    kept = set(test.digests())
    if len((train := whole[[row for row, own in enumerate(digests) if own not in kept]]).images) < _FEWEST or not kept:
        raise InputError(f"Only {len(train.images)} images are left to train on, and {len(kept)} to test on. Add more.")
    return train, test
