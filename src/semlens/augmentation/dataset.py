"""Probes made while a model trains, as a PyTorch dataset."""

import math
import os
import random
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, islice
from typing import Any

import torch
from PIL import Image
from torch import distributed
from torch.utils.data import IterableDataset, get_worker_info

from semlens.augmentation.augmenter import Augmented, Augmenter, balanced
from semlens.augmentation.exports.rows import Row, row_of
from semlens.augmentation.job import plan
from semlens.core import InputError
from semlens.formats.images import decode, header
from semlens.probes import PathLike

# The rows of this many images are shuffled together, or of as many as have this many pixels, since they stay decoded.
_MIXED_IMAGES = 64
_MIXED_PIXELS = 64_000_000
# An epoch's second pass over the images takes a turn that no other epoch will.
_TURNS_APART = 2**32


class ProbeDataset(IterableDataset[Row]):
    """The rows of `augment`, each with its picture as `image`. Other options are those of `augment`.

    `length` fixes the rows that each rank yields in an epoch. `shard` is (rank, number of ranks), by default those
    of torch.distributed. `transform` is applied to the picture. docs/exports.md has more.
    """

    def __init__(
        self,
        input: PathLike,
        *,
        split: str = "train",
        shuffle: bool = True,
        length: int | None = None,
        shard: tuple[int, int] | None = None,
        transform: Callable[[Image.Image], Any] | None = None,
        **options: Any,
    ) -> None:
        if length is not None and length < 1:
            raise InputError(f"length is {length}. Give the rows that each rank yields in an epoch, 1 or more.")
        if shard is not None and not 0 <= shard[0] < shard[1]:
            raise InputError(f"shard is {shard}. Give (rank, number of ranks), with ranks counted from 0.")
        self._job = plan(input, **options)
        if split not in self._job.splits:
            raise InputError(
                f"There is no split {split!r}, only {', '.join(self._job.splits)}. "
                "Choose one of those, or give shares such as splits='train=0.9,test=0.1'."
            )
        self._split, self._shuffle, self._length = split, shuffle, length
        self._shard, self._transform = shard, transform
        self._augmenter: Augmenter | None = Augmenter(self._job)
        # Pictures from inside a table lie in a temporary file that serves one process, so a worker reads them anew.
        self._plan = partial(plan, input, **options) if any(sample.embedded for sample in self._job.samples) else None
        self._planned_in = os.getpid()
        # Shared, so that persistent workers see it change.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def set_epoch(self, epoch: int) -> None:
        """Each epoch draws other probes in another order. Epoch 0 draws those of an export."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        if self._length is None:
            raise TypeError("The number of probes is known only once they are made. Give length= to fix it.")
        return self._length

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Row]:
        if self._plan and self._planned_in != os.getpid():
            self._job, self._augmenter, self._planned_in = self._plan(), None, os.getpid()
        epoch, (rank, ranks), info = int(self._epoch), self._rank(), get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        part, parts = worker * ranks + rank, workers * ranks
        if self._length is None:
            return self._rows(epoch, part, parts) if parts > 1 else self._passes(epoch, part, parts, range(1))
        return islice(self._passes(epoch, part, parts, count()), len(range(worker, self._length, workers)))

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group, so it is told its rank.
        state = self.__dict__ | {"_augmenter": None, "_shard": self._shard or _distributed_rank()}
        return state | {"_job": None, "_planned_in": None} if self._plan else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._epoch.share_memory_()

    def _rank(self) -> tuple[int, int]:
        return self._shard or _distributed_rank() or (0, 1)

    def _passes(self, epoch: int, part: int, parts: int, laps: Iterable[int]) -> Iterator[Row]:
        """Fresh probes, pass after pass. Each takes the next part of the images, since one part may give no rows."""
        empty = 0
        for lap in laps:
            empty += 1
            for row in self._rows(epoch, (part + lap) % parts, parts, lap):
                empty = 0
                yield row
            if empty == parts:
                raise InputError(f"The split {self._split!r} has no probes. Give more images, or other probes.")

    def _rows(self, epoch: int, part: int, parts: int, lap: int = 0) -> Iterator[Row]:
        order = list(self._job.todo)
        if self._shuffle:
            random.Random(f"{self._job.seed} order {epoch}").shuffle(order)
        rng = random.Random(f"{self._job.seed} rows {epoch} {lap} {part}")
        results = balanced(self._made(order[part::parts], epoch + lap * _TURNS_APART))
        for mixed in _buffers(results, _MIXED_IMAGES if self._shuffle else 1):
            examples = [example for made in mixed for example in made.examples]
            if self._shuffle:
                rng.shuffle(examples)
            pictures = {name: decode(data) for made in mixed for name, data in made.files.items()}
            for example in examples:
                picture = pictures[example.file_name].copy()
                yield {"image": self._transform(picture) if self._transform else picture, **row_of(example)}

    def _made(self, indices: Iterable[int], turn: int) -> Iterator[Augmented]:
        augmenter = self._augmenter = self._augmenter or Augmenter(self._job)
        for index in indices:
            made = augmenter(index, turn, self._split)
            if made.skipped:
                warnings.warn(f"The image {made.image} is skipped: {made.skipped}.", stacklevel=1)
            elif made.examples:
                yield made


def _buffers(results: Iterable[Augmented], most: int) -> Iterator[list[Augmented]]:
    buffer, pixels = [], 0
    for made in results:
        buffer.append(made)
        pixels += sum(math.prod(header(data).size) for data in made.files.values())
        if len(buffer) == most or pixels >= _MIXED_PIXELS:
            yield buffer
            buffer, pixels = [], 0
    yield buffer


def _distributed_rank() -> tuple[int, int] | None:
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None
