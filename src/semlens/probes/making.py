"""Running the generators on one image, in the same way for an audit and for an export."""

import random
from collections import Counter
from collections.abc import Sequence

from semlens.core import Probe
from semlens.formats import Photo, Sample
from semlens.models import View
from semlens.probes.context import Context
from semlens.probes.evidence import Pairing
from semlens.probes.kinds import generator
from semlens.probes.subjects import SubjectChooser
from semlens.probes.tools import Tools


class ProbeMaker:
    def __init__(
        self, samples: Sequence[Sample], seed: int, wording: str, vocabulary: Sequence[str] | None, tools: Tools
    ) -> None:
        self.samples, self._seed, self._wording, self._tools = samples, seed, wording, tools
        self.chooser = SubjectChooser((s.scene for s in samples if s.scene is not None), vocabulary)
        self.pairing = Pairing(samples, self.chooser.world, seed)

    def make(
        self,
        index: int,
        photo: Photo,
        view: View | None,
        kinds: Sequence[str],
        budget: int,
        declined: Counter[str],
        turn: int = 0,
    ) -> list[Probe]:
        """Probes of each kind, which share the `budget` of questions. Each `turn` draws others."""
        sample, probes = self.samples[index], []
        for place, kind in enumerate(kinds):
            if (module := generator(kind)).suits(sample, view is not None):
                # Seeded by content, so that the draw does not depend on an image's name or on the order of work.
                rng = random.Random(f"{self._seed} {kind} {photo.digest}" + f" {turn}" * bool(turn))
                own = (budget + place) // len(kinds)
                probes += module.generate(self.context(index, photo, view, own, rng, declined))
        return probes

    def context(
        self, index: int, photo: Photo, view: View | None, budget: int, rng: random.Random, declined: Counter[str]
    ) -> Context:
        shared = self.chooser, self.pairing, self._tools
        return Context(self.samples[index], index, photo, view, *shared, budget, self._wording, rng, declined)
