"""Which images are trained on, and which are kept from training."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from semlens.core import ImageError, InputError
from semlens.formats import Photo, Sample
from semlens.formats.parents import photo_numbers
from semlens.runtime import progress_bar

_HELD_OUT = 0.15
_MOST_HELD_OUT = 200
_NAMES = "(?P<train>train)|(?P<test>test)|(?P<validation>val|valid|validation|dev)"
_SPLIT = re.compile(rf"(?:{_NAMES})(?:\d{{4}}|[-.].*parquet)?", re.I)


@dataclass
class Images:
    """The samples that can be read, with the digest of each one's file.

    Copies of a file, and an export's edits of one photo, have the same entry in `photos`, and are never parted.
    """

    samples: list[Sample] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    photos: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, samples: Sequence[Sample], parents: Mapping[str, set[str]], progress: bool) -> Images:
        """`parents` names the photos behind each question's id."""
        images = cls()
        with progress_bar("Reading", len(samples), progress) as advance:
            for sample in samples:
                try:
                    _ = (photo := Photo(sample.read())).header
                    images.samples.append(sample)
                    images.digests.append(photo.digest)
                except ImageError as error:
                    images.skipped[sample.name] = str(error)
                advance()
        named = ({name for q in sample.questions for name in parents.get(q.id or "", ())} for sample in images.samples)
        numbers = photo_numbers(images.digests, named)
        least = {number: digest for digest, number in sorted(zip(images.digests, numbers, strict=True), reverse=True)}
        images.photos = [least[number] for number in numbers]
        return images

    def without(self, digests: Iterable[str]) -> Images:
        """Less those files, and all else of their photos."""
        photo_of = dict(zip(self.digests, self.photos, strict=True))
        gone = set(map(photo_of.get, digests))
        kept = [place for place, photo in enumerate(self.photos) if photo not in gone]
        samples, files = [self.samples[i] for i in kept], [self.digests[i] for i in kept]
        return Images(samples, files, [self.photos[i] for i in kept], self.skipped)


def own_splits(source: Path, samples: list[Sample]) -> dict[str, list[Sample]]:
    """A folder may keep some apart, in subfolders or in shards that are named for a split. The rest are `train`."""
    splits = defaultdict[str, list[Sample]](list)
    for sample in samples if source.is_dir() else ():
        names = sample.path.relative_to(source).parts if sample.path.is_relative_to(source) else ()
        found = next(filter(None, map(_SPLIT.fullmatch, names if sample.embedded else names[:-1])), None)
        splits[(found and found.lastgroup) or ""].append(sample)
    if "train" not in splits:
        return {"train": samples}
    return {**splits, "train": splits["train"] + splits.get("", [])}


def held_out(images: Images, learned: Iterable[str], share: float | None, seed: int) -> Images:
    """Chosen by content, among the photos that the model has not `learned` in an earlier run."""
    total, unseen = len(set(images.photos)), images.without(learned)
    if total < 2:
        raise InputError(
            f"Training needs an image to learn from and another to test on, and {total} can be used. "
            "Add images: about a hundred do well."
        )
    if not unseen.samples:
        raise InputError("The model has been trained on all these images, so none can test it. Add --test with others.")
    kept = kept_back(unseen.photos, lambda photo: f"{seed} held {photo}".encode(), total, share, _MOST_HELD_OUT)
    held = unseen.without(set(unseen.photos) - kept)
    return Images(held.samples, held.digests, held.photos)


def kept_back[K](keys: Iterable[K], salted: Callable[[K], bytes], total: int, share: float | None, most: int) -> set[K]:
    """That `share` of the `total`, or the usual one up to `most`, drawn by hash. Neither side is left empty."""
    count = min(round(_HELD_OUT * total), most) if share is None else round(share * total)
    order = sorted(set(keys), key=lambda key: hashlib.sha256(salted(key)).digest())
    return set(order[: max(min(count, total - 1), 1)])
