"""Which images are trained on, and which are kept from training."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from semlens.core import ImageError, InputError
from semlens.formats import Photo, Sample
from semlens.runtime import progress_bar

_HELD_OUT = 0.15
_MOST_HELD_OUT = 200


@dataclass
class Images:
    """The samples that can be read, with the digest of each one's file."""

    samples: list[Sample] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, samples: Sequence[Sample], progress: bool) -> "Images":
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
        return images

    def without(self, digests: set[str]) -> "Images":
        kept = [place for place, digest in enumerate(self.digests) if digest not in digests]
        return replace(self, samples=[self.samples[i] for i in kept], digests=[self.digests[i] for i in kept])


def held_out(images: Images, share: float | None, seed: int) -> Images:
    """Chosen by content, so that the copies of an image fall on one side."""
    order = sorted(set(images.digests), key=lambda digest: hashlib.sha256(f"{seed} held {digest}".encode()).digest())
    if len(order) < 2:
        raise InputError(
            f"Training needs an image to learn from and another to test on, and {len(order)} can be used. "
            "Add images: about a hundred do well."
        )
    count = min(round(_HELD_OUT * len(order)), _MOST_HELD_OUT) if share is None else round(share * len(order))
    return replace(images.without(set(order[min(max(count, 1), len(order) - 1) :])), skipped={})
