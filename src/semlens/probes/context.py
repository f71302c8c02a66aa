"""What a generator is given for one image."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from semlens.core import Scene
from semlens.formats import Photo, Question, Sample
from semlens.language import Noun
from semlens.models import View
from semlens.probes.evidence import Evidence, Pairing
from semlens.probes.subjects import SubjectChooser
from semlens.probes.tools import Tools

_ENOUGH_IMAGES = 12


@dataclass(frozen=True)
class Context:
    """A generator makes at most `budget` distinct queries, and adds what it declines to `declined`.

    The user's own questions, and the parts of those that are composed, are outside the budget. `view` is the model
    under audit. Where there is none, the probes are for export, and only queries with a label are kept.
    """

    sample: Sample
    index: int
    photo: Photo
    view: View | None
    chooser: SubjectChooser
    pairing: Pairing
    tools: Tools
    budget: int
    wording: str
    rng: random.Random
    declined: Counter[str]

    @property
    def image(self) -> str:
        return self.sample.name

    @property
    def scene(self) -> Scene | None:
        return self.sample.scene

    @property
    def questions(self) -> tuple[Question, ...]:
        return self.sample.questions

    @property
    def evidence(self) -> Evidence:
        return self.pairing.evidence(self.index)

    @cached_property
    def partners(self) -> list[Evidence]:
        """Up to 12 other images of the input, each of which has this one among its own partners."""
        return self.pairing.partners(self.index)

    def plausibly_absent(self) -> Iterator[Noun]:
        """For an input with no partners to take absent things from."""
        own = self.evidence
        return filter(own.lacks, own.world.absent(self.scene, self.rng, self.declined) if self.scene else ())

    @property
    def has_partners(self) -> bool:
        """A smaller input, such as one uploaded photo, has nothing to balance, and gets whatever is sure."""
        return len(self.pairing) >= _ENOUGH_IMAGES

    @property
    def must_balance(self) -> bool:
        """Whether the rows go into a data set, from which a model could learn the wording."""
        return self.view is None and self.has_partners
