"""Adding other files' scenes and captions to the images of an input."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from semlens.core import InputError
from semlens.formats.dataset import Dataset, Sample
from semlens.formats.folder import is_image
from semlens.formats.inputs import read_input
from semlens.formats.listing import optional
from semlens.formats.locating import UNPLACED

_COMPANIONS = {"COCO": ("instances", "captions"), "COCO captions": ("captions", "instances")}
_COCO_NAME = re.compile(r"(?:^|/)(?:COCO_(?:train|val|test)20\d\d_)?(\d{12})\.jpg$")


def joined(dataset: Dataset, source: Path, files: Iterable[Path], companion: bool = True) -> Dataset:
    """With the labels in `files`, and in the COCO file that goes with `source`.

    An image keeps the first scene that it is given, and all of its captions.
    """
    samples, left_out, named = dataset.samples, Counter(dataset.left_out), list(files)
    for path in named:
        samples = _with_labels(samples, path, left_out)
    if companion and (guessed := _companion(source, dataset.kind)) and not any(map(guessed.samefile, named)):
        with optional(f"{guessed.name}, which cannot be joined", left_out):
            samples = _with_labels(samples, guessed, left_out)
    return replace(dataset, samples=samples, left_out=dict(left_out))


def _companion(source: Path, kind: str) -> Path | None:
    own, other = _COMPANIONS.get(kind, ("/", ""))
    if own not in source.name:
        return None
    name = source.name.replace(own, other).removesuffix(".gz")
    return next((path for path in map(source.with_name, (name, f"{name}.gz")) if path.is_file()), None)


def _with_labels(samples: list[Sample], path: Path, left_out: Counter[str]) -> list[Sample]:
    if path.is_dir() or is_image(path):
        raise InputError(f"{path} is not a file of annotations. Give it as the input, and its labels to --annotations.")
    dataset = read_input(path, UNPLACED)
    if not (labelled := [sample for sample in dataset.samples if sample.scene or sample.captions]):
        raise InputError(f"{path} holds questions, not objects or captions. Give it as the input instead.")
    if not (matches := _matches(samples, labelled, left_out)):
        raise InputError(
            f"{path} is about none of the input's images: it names {labelled[0].name!r}, and the input "
            f"{samples[0].name!r}. Give the file for these images, with names that tell them apart."
        )
    left_out.update({f"{reason} in {path.name}": count for reason, count in dataset.left_out.items()})
    return [
        replace(own, scene=own.scene or other.scene, captions=tuple(dict.fromkeys(own.captions + other.captions)))
        if (other := matches.get(index))
        else own
        for index, own in enumerate(samples)
    ]


def _matches(samples: Sequence[Sample], labelled: Sequence[Sample], left_out: Counter[str]) -> dict[int, Sample]:
    """By the index of each sample that it is surely about, a labelled one."""
    listed, claims = defaultdict[str, list[Sample]](list), defaultdict[str, list[tuple[int, Sample]]](list)
    for other in labelled:
        # An image inside a table may be named only by its row.
        if not other.embedded or is_image(Path(other.name)):
            name = re.sub(r"^(?:\.{0,2}/)+", "", other.name)
            for key in filter(None, (name, _without_suffix(name), _coco_id(name))):
                listed[key].append(other)
    unsure = 0
    for index, sample in enumerate(samples):
        if found := next((listed[key] for key in _keys(sample) if key in listed), None):
            if len(found) == 1:
                claims[found[0].name].append((index, found[0]))
            else:
                unsure += 1
    matches = dict[int, Sample]()
    for name, claimants in claims.items():
        sure = claimants
        if len(claimants) > 1 and not _coco_id(name):
            sure = [(index, other) for index, other in claimants if samples[index].name == name]
            unsure += 0 if sure else len(claimants)
        matches.update(sure)
    if unsure:
        left_out["labels whose name fits several images"] += unsure
    return matches


def _keys(sample: Sample) -> Iterator[str]:
    """What a file of labels may call it, surest first: its name, or any tail of its path."""
    yield sample.name
    path = sample.name if sample.embedded else os.path.abspath(sample.path)  # noqa: PTH100 (links are not followed)
    parts = path.replace("\\", "/").split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    yield from tails
    yield _coco_id(sample.name)
    yield from map(_without_suffix, tails)


def _without_suffix(name: str) -> str:
    return f"{os.path.splitext(name)[0]}\0"  # noqa: PTH122


def _coco_id(name: str) -> str:
    """COCO 2017 renamed the photographs of 2014, and dealt them out to other folders."""
    return f"\0{found[1]}" if (found := _COCO_NAME.search(name)) else ""
