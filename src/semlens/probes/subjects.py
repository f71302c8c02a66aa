"""Choosing the things to ask about in one image: from its labels where they are sure, else from the model."""

import operator
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from semlens.core import Atom, Scene
from semlens.knowledge import LabelledWorld, everyday, related
from semlens.language import Noun, noun, question
from semlens.models import View

_SUGGESTED = 8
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
        self.world = LabelledWorld(scenes, names)
        self._vocabulary = {name.text: name for name in names or everyday().vocabulary}

    def choose(
        self, scene: Scene | None, view: View, pairs: int, least: int, rng: random.Random, declined: Counter[str]
    ) -> list[Subject]:
        """Up to `pairs` present things and as many absent ones, or more of those to make `least` in all."""
        chosen: list[Subject] = []
        if scene is not None:
            chosen = [Subject(name, True, True) for name in islice(self.world.present(scene, rng, declined), pairs)]
            wanted = max(len(chosen) - self._spare(least, rng), least - len(chosen), 1)
            chosen += [Subject(name, False, True) for name in islice(self.world.absent(scene, rng, declined), wanted)]
        if len(chosen) < least:
            self._add_from_model(chosen, self._screen(view, rng), pairs, least)
        return chosen

    def _spare(self, least: int, rng: random.Random) -> int:
        """How many absent things a rich scene leaves out, to offset those that scenes with one object or none add."""
        scenes = self.world.scenes_by_clear_names
        rich = sum(count for size, count in scenes.items() if size > 1)
        return int((3 * scenes[0] + scenes[1]) / (rich or 1) + rng.random()) if least > 2 else 0

    @staticmethod
    def _add_from_model(chosen: list[Subject], beliefs: dict[Noun, float], pairs: int, least: int) -> None:
        """Take the surest answers from either end, so that a contradiction is no near miss."""

        def add(name: Noun, alike: Callable[[Noun, Noun], bool]) -> None:
            if not any(alike(name, subject.noun) for subject in chosen):
                chosen.append(Subject(name, beliefs[name] > 0.5, False))

        def count(present: bool) -> int:
            return sum(subject.present == present for subject in chosen)

        ranked = sorted(beliefs, key=beliefs.__getitem__, reverse=True)
        if not count(True):
            for name in ranked:
                if beliefs[name] > 0.5 and count(True) < pairs:
                    add(name, related)
        for name in reversed(ranked):
            if beliefs[name] <= 0.5 and count(False) < count(True):
                add(name, related)
        # A short vocabulary of the user's own may have only names that are alike.
        for alike in (related, operator.eq):
            for name in reversed(ranked):
                if len(chosen) < least:
                    add(name, alike)

    def _screen(self, view: View, rng: random.Random) -> dict[Noun, float]:
        """The model's probability that each of some likely names is in the image."""
        names = list(self._vocabulary)
        suggested = view.suggest(names, _SUGGESTED) if len(names) > _SUGGESTED + 2 else names
        if suggested is None:
            order = [name for _, name in sorted((rank * rng.random(), name) for rank, name in enumerate(names))]
            rounds = [order[start : start + _ROUND] for start in range(0, min(len(order), _MAX_SCREENED), _ROUND)]
        else:
            # A model names "a woman", not "a person", so the commonest name left is always tried, with one at random.
            rest = [name for name in names if name not in suggested]
            rounds = [suggested + rest[:1] + rng.sample(rest[1:], min(len(rest[1:]), 1))]
        beliefs: dict[Noun, float] = {}
        for texts in rounds:
            nouns = [self._vocabulary[text] for text in texts]
            for name, answer in zip(nouns, view.ask([question(Atom(name)) for name in nouns]), strict=True):
                beliefs[name] = 0.5 if answer.probability is None else answer.probability
            if sum(belief > 0.5 for belief in beliefs.values()) >= 2:
                break
        return beliefs
