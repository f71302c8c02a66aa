"""One image's share of an export. It depends on nothing but the job and the image, so any worker can do it."""

import hashlib
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from semlens.augmentation.balancing import Balancer
from semlens.augmentation.examples import Example, examples_of
from semlens.augmentation.job import Job
from semlens.augmentation.pictures import Pictures
from semlens.core import ImageError
from semlens.formats import Photo
from semlens.probes import ProbeMaker


@dataclass
class Augmented:
    """`files` holds the bytes of every `file_name` among the examples. `skipped` is why an image cannot be used."""

    image: str
    examples: list[Example] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    declined: Counter[str] = field(default_factory=Counter)
    skipped: str | None = None


class Augmenter:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._maker = ProbeMaker(job.samples, job.seed, job.wording, job.vocabulary, job.tools)
        self._maker.pairing.prepare()

    def __call__(self, index: int, turn: int = 0, only: str | None = None) -> Augmented:
        """Each `turn` draws other probes. With `only`, an image of another split gets none."""
        job = self._job
        sample = job.samples[index]
        made = Augmented(sample.name)
        try:
            photo = Photo(sample.read())
            key, split = f"{index}.{turn}" if turn else str(index), self._split(photo.digest)
            if only not in (None, split):
                return made
            if job.tools.detector and sample.scene is None:
                _ = photo.picture  # Raises what stopped the detector.
            pictures = Pictures(sample.name, photo, job.mark)
            probes = self._maker.make(index, photo, None, job.probes, job.questions_per_image, made.declined, turn)
            made.examples += examples_of(probes, pictures.file_name, key, split, made.declined)
            made.files = pictures.files()
        except ImageError as error:
            return Augmented(sample.name, skipped=str(error))
        return made

    def _split(self, digest: str) -> str:
        """By content, so that an image, its edits and its copies all fall on one side."""
        draw = int.from_bytes(hashlib.sha256(f"{self._job.seed} split {digest}".encode()).digest()[:6]) / 2**48
        names, ends = list(self._job.splits), list(accumulate(self._job.splits.values()))
        return names[bisect(ends[:-1], draw)]


def balanced(results: Iterable[Augmented]) -> Iterator[Augmented]:
    """The results less the rows that would tip their split's balance. They must come in a fixed order."""
    balancers = defaultdict[str, Balancer](Balancer)
    for made in results:
        if made.examples:
            balancer = balancers[made.examples[0].split]
            kept = list(filter(balancer.keeps, made.examples))
            if dropped := len(made.examples) - len(kept):
                made.declined["the words would give the answer away"] += dropped
            made.examples, made.files = kept, {example.file_name: made.files[example.file_name] for example in kept}
        yield made
