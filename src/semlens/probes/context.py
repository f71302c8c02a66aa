"""What a generator is given for one image."""

import random
from collections import Counter
from dataclasses import dataclass, field

from semlens.core import Scene
from semlens.formats import Question
from semlens.models import View
from semlens.probes.subjects import SubjectChooser


@dataclass(frozen=True)
class Context:
    """A generator makes at most `budget` distinct queries, and adds what it declines to `declined`.

    `questions` are the user's own. They, and the parts of those that are composed, are outside the budget.
    """

    image: str
    scene: Scene | None
    view: View
    chooser: SubjectChooser
    budget: int
    wording: str
    rng: random.Random
    declined: Counter[str] = field(default_factory=Counter)
    questions: tuple[Question, ...] = ()
