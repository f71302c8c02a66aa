"""The input's questions in an order of their own, each with the photo that it must stay with."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from semlens.core import ImageError, InputError
from semlens.formats import Dataset, Question, Sample, read_input
from semlens.formats.images import header
from semlens.formats.locating import UNPLACED
from semlens.formats.parents import parents_of, photo_numbers
from semlens.runtime import progress_bar

Indices = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Item:
    """`image` is what the new files call the sample."""

    image: str
    sample: Sample
    question: Question
    parents: tuple[str, ...]


@dataclass(frozen=True)
class Collection:
    """`photos` numbers the items. Copies of a file, and edits of one photo, share a number."""

    kind: str
    items: list[Item]
    photos: Indices
    has_images: bool
    left_out: Counter[str]
    skipped: dict[str, str]


def collect(source: Path, images: Path | None, out: Path, progress: bool) -> Collection:
    dataset = _read(source, images)
    samples = [sample for sample in dataset.samples if sample.questions]
    if not any(question.answers for sample in samples for question in sample.questions):
        raise InputError(
            f"{source} has no {'answers' if samples else 'questions'}, and so no priors to change. Give a file of "
            "questions with their answers, or make one with `semlens augment`."
        )
    has_images, parents = dataset.images != UNPLACED, parents_of(source, dataset.kind)
    folder = _way(out.resolve(), dataset.images.resolve()) if has_images else ""
    items, digests, skipped, left_out = list[Item](), dict[str, str](), dict[str, str](), Counter(dataset.left_out)
    with progress_bar("Reading images", len(samples), progress and has_images) as advance:
        for sample in samples:
            try:
                name, digest = _identify(sample, folder) if has_images else (sample.name, sample.name)
            except ImageError as error:
                skipped[sample.name] = str(error)
                left_out["image cannot be read"] += len(sample.questions)
            else:
                digests[name] = digest
                items += (Item(name, sample, q, tuple(sorted(parents.get(q.id or "", ())))) for q in sample.questions)
            advance()
    items.sort(key=_place)
    photos = np.array(photo_numbers([digests[item.image] for item in items], (item.parents for item in items)), np.intp)
    return Collection(dataset.kind, items, photos, has_images, left_out, dict(sorted(skipped.items())))


def numbered(names: Iterable[str]) -> tuple[list[str], Indices]:
    """The distinct names in order, and the number of each name among them."""
    given = list(names)
    numbers = {name: number for number, name in enumerate(sorted(set(given)))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, given), np.intp, len(given))


def _read(source: Path, images: Path | None) -> Dataset:
    try:
        return read_input(source, images)
    except InputError:
        if images is None and source.is_file():
            with suppress(InputError):  # Questions can be split with no image at hand.
                return read_input(source, UNPLACED)
        raise


def _way(start: Path, end: Path) -> str:
    try:
        return Path(os.path.relpath(end, start)).as_posix()
    except ValueError:  # On another drive.
        return end.as_posix()


def _identify(sample: Sample, folder: str) -> tuple[str, str]:
    """Its name in the new files, and its digest. An embedded image's own name may be just the number of its row."""
    data = sample.read()
    digest, encoding = hashlib.sha256(data).hexdigest(), str(header(data).format).lower()
    if sample.embedded:
        return f"images/{digest[:32]}.{'jpg' if encoding in ('jpeg', 'mpo') else encoding}", digest
    return Path(folder, sample.name).as_posix(), digest


def _place(item: Item) -> tuple[object, ...]:
    question = item.question
    name = item.image if item.sample.embedded else item.sample.name  # Not the way there, which depends on --out.
    return name, question.id or "", question.text, question.answers, question.options, question.types
