"""Choosing the things to ask about in one image: from its labels where they are sure, else from the model."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from semlens.core import Atom, Scene
from semlens.knowledge import LabelledWorld, everyday, related
from semlens.language import Noun, noun, question
from semlens.models import View

_SUGGESTED = 8
_UNSUGGESTED = 2
# A model that cannot suggest names is asked about them in rounds, until enough are found.
_ROUND = 8
_MAX_SCREENED = 64


@dataclass(frozen=True, slots=True)
class Subject:
    """A thing to ask about. `present` comes from labels if `labelled`, and is else the model's own answer."""

    noun: Noun
    present: bool
    labelled: bool


class SubjectChooser:
    def __init__(self, scenes: Iterable[Scene], vocabulary: Sequence[str] | None = None) -> None:
        names = None if vocabulary is None else list(dict.fromkeys(map(noun, vocabulary)))
        self._world = LabelledWorld(scenes, names)
        self._vocabulary = {name.text: name for name in names or everyday().vocabulary}

    def choose(
        self, scene: Scene | None, view: View, present: int, absent: int, rng: random.Random
    ) -> tuple[list[Subject], Counter[str]]:
        """Up to so many present and absent things, and the count of labels declined, by reason."""
        there: list[Subject] = []
        missing: list[Subject] = []
        declined: Counter[str] = Counter()
        if scene is not None:
            judged = self._world.judge(scene, rng, present, absent)
            there = [Subject(name, True, True) for name in judged.present]
            missing = [Subject(name, False, True) for name in judged.absent]
            declined = judged.declined
        if there and len(missing) == absent:
            return there + missing, declined

        chosen = there + missing
        beliefs = self._screen(view, rng)

        def add(name: Noun) -> bool:
            # Names from a short vocabulary of the user's own are all needed, however alike they are.
            alike = related if len(beliefs) > present + absent else Noun.__eq__
            if fresh := not any(alike(name, subject.noun) for subject in chosen):
                chosen.append(Subject(name, beliefs[name] > 0.5, False))
            return fresh

        # The surest answers are taken from either end, so that a contradiction is no near miss.
        ranked = sorted(beliefs, key=beliefs.__getitem__, reverse=True)
        found = 0
        for name in () if there else ranked:
            if found < present and (found == 0 or beliefs[name] > 0.5):
                found += add(name)
        found = len(missing)
        for name in reversed(ranked):
            if found < absent:
                found += add(name)
        return chosen, declined

    def _screen(self, view: View, rng: random.Random) -> dict[Noun, float]:
        """The model's probability that each of some likely names is in the image."""
        names = list(self._vocabulary)
        suggested = view.suggest(names, _SUGGESTED) if len(names) > _SUGGESTED + _UNSUGGESTED else names
        if suggested is None:
            order = [name for _, name in sorted((rank * rng.random(), name) for rank, name in enumerate(names))]
            rounds = [order[start : start + _ROUND] for start in range(0, min(len(order), _MAX_SCREENED), _ROUND)]
        else:
            rest = [name for name in names if name not in suggested]
            rounds = [suggested + rng.sample(rest, min(len(rest), _UNSUGGESTED))]
        beliefs: dict[Noun, float] = {}
        for texts in rounds:
            nouns = [self._vocabulary[text] for text in texts]
            for name, answer in zip(nouns, view.ask([question(Atom(name)) for name in nouns]), strict=True):
                beliefs[name] = 0.5 if answer.probability is None else answer.probability
            if sum(belief > 0.5 for belief in beliefs.values()) >= 2:
                break
        return beliefs
