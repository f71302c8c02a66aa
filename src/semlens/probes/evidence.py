"""What the labels prove about each image, and the partners that keep its questions from giving their answers away.

A question about a thing is fair if it is as likely to be asked where the thing is absent as where it is present. So
images are paired, and each asks only about what one of the two shows and the other lacks.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from semlens.formats import Sample
from semlens.knowledge import LabelledWorld, everyday
from semlens.knowledge.presence import MIN_COVERAGE, is_unaskable
from semlens.language import Noun, noun
from semlens.probes.mentions import speaks_of
from semlens.probes.things import things_in

# Each ring gives an image two partners. Every other ring keeps images with a label in common together.
_RINGS = 6


@dataclass(frozen=True, slots=True)
class Evidence:
    """`shows` are the names that the image surely and clearly has, and `labelled` all that its scene lists."""

    sample: Sample
    shows: tuple[Noun, ...]
    labelled: tuple[Noun, ...]
    world: LabelledWorld

    @property
    def may_hide_people(self) -> bool:
        """Among furniture, or under a label such as "no helmet", there may be more than are labelled as people."""
        return any(name in everyday().indoor or is_unaskable(name) for name in self.labelled)

    def was_searched(self, name: Noun) -> bool:
        """Whether the source looked for it everywhere, so that every instance has a label."""
        return self.sample.scene is not None and name in _nouns(self.sample.scene.searched or frozenset())

    def lacks(self, name: Noun) -> bool:
        """Whether the labels rule the thing out, and no caption speaks of it. Silence alone proves nothing."""
        scene = self.sample.scene
        if scene is None or not self.world.rules_out(scene.searched, self.labelled, name):
            return False
        return not speaks_of(self.sample.captions, name)

    def against(self, other: Evidence) -> tuple[list[Noun], list[Noun]]:
        """What this image shows and the other lacks, and the reverse. Both are empty unless both have something."""
        present = list(filter(other.lacks, self.shows))
        absent = list(filter(self.lacks, other.shows)) if present else []
        return (present, absent) if absent else ([], [])


@lru_cache(maxsize=8)
def _nouns(names: frozenset[str]) -> frozenset[Noun]:
    return frozenset(map(noun, names))


class Pairing:
    """The evidence of each sample, and its partners. An image is a partner of each of its partners."""

    def __init__(self, samples: Sequence[Sample], world: LabelledWorld, seed: int) -> None:
        self._samples, self._world, self._seed = samples, world, seed

    def __len__(self) -> int:
        return len(self._samples)

    def evidence(self, index: int) -> Evidence:
        return self._all[index]

    def partners(self, index: int) -> list[Evidence]:
        others = dict.fromkeys(self._neighbours[index].tolist())
        return [self._all[other] for other in others if other != index]

    def prepare(self) -> None:
        """Do now the work whose memory grows with the input."""
        _ = self._neighbours

    @cached_property
    def _all(self) -> list[Evidence]:
        return list(map(self._weighed, self._samples))

    def _weighed(self, sample: Sample) -> Evidence:
        if sample.scene is None:
            return Evidence(sample, (), (), self._world)
        large, labelled = self._world.survey(sample.scene, Counter())
        things = things_in(sample.scene, sample.captions, self._world, MIN_COVERAGE)
        clear = {thing.name for thing in things if thing.clear}
        return Evidence(sample, tuple(filter(clear.__contains__, large)), labelled, self._world)

    @cached_property
    def _neighbours(self) -> np.ndarray:
        columns = []
        for ring in map(np.array, self._rings()):
            places = np.argsort(ring)
            columns += [np.roll(ring, step)[places] for step in (1, -1)]
        return np.stack(columns, axis=1).astype(np.int32)

    def _rings(self) -> Iterator[list[int]]:
        rng = random.Random(f"{self._seed} partners")
        order = sorted(range(len(self._samples)), key=lambda index: self._samples[index].name)
        for turn in range(_RINGS):
            rng.shuffle(order)
            places = {}
            for index in order:
                own = self._all[index]
                # Images that show nothing stay among themselves, or the few that do might never meet.
                places[index] = not own.shows, rng.choice(own.labelled).lemma if turn % 2 and own.labelled else ""
            yield sorted(order, key=places.__getitem__)
