"""What a labelled scene surely shows, and what it surely does not."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from semlens.core import Scene
from semlens.knowledge.everyday import everyday
from semlens.knowledge.relatives import related
from semlens.language import Noun, noun

# An object is asked about when its largest instance covers this share of the picture.
MIN_COVERAGE = 0.01
MIN_CONFIDENCE = 0.9
# A name that comes with a present one more often than this is more likely missed than absent.
_TOO_USUAL = 0.5
_USUAL_AFTER = 20
# Class names such as "no helmet", "cat or dog" and "3" would change the logic of a question, or mean nothing.
_UNASKABLE = re.compile(r"^(?:no|not|non|without)\b|\b(?:and|or)\b|^[\W\d]*$|^(?:class|label|category) ?\d+$")


@dataclass(frozen=True)
class Presence:
    """Names in random order, weighted towards the best questions. `declined` counts labels left out, by reason."""

    present: list[Noun]
    absent: list[Noun]
    declined: Counter[str]


class LabelledWorld:
    """Judges scenes against the data set that they come from, which tells what is plausible in each."""

    def __init__(self, scenes: Iterable[Scene], vocabulary: Sequence[Noun] | None = None) -> None:
        self._vocabulary = None if vocabulary is None else {name: name for name in vocabulary}
        self._familiar = set(everyday().vocabulary)
        self._count: Counter[Noun] = Counter()
        self._together: defaultdict[Noun, Counter[Noun]] = defaultdict(Counter)
        for scene in scenes:
            names = dict.fromkeys(noun(entity.name) for entity in scene.entities)
            self._count.update(names.keys())
            wanted = names if scene.searched is not None else [n for n in everyday().conspicuous if n in names]
            for name in wanted:
                self._together[name].update(names.keys())

    def judge(self, scene: Scene, rng: random.Random, most_present: int, most_absent: int) -> Presence:
        """Some present names and some absent ones, none related to another."""
        labelled = dict.fromkeys(noun(entity.name) for entity in scene.entities)
        clear = {
            noun(entity.name)
            for entity in scene.entities
            if entity.confidence >= MIN_CONFIDENCE and (scene.coverage(entity) or 0) >= MIN_COVERAGE
        }
        declined: Counter[str] = Counter()
        weights = {}
        for name in filter(self._wanted, labelled):
            if name not in clear:
                declined["tiny or uncertain object"] += 1
            elif self._is_doubtful(name, labelled):
                declined["vague label"] += 1
            else:
                weights[name] = 5.0 if name in self._familiar else 1.0
        present = _unrelated(_shuffled(weights, rng), most_present)

        absent: list[Noun] = []
        # A picture with no labels at all may just not have been labelled.
        for name in _shuffled(self._plausibility(scene, labelled), rng) if labelled else ():
            if len(absent) == most_absent:
                break
            if self._is_doubtful(name, ()) or self._may_be_there(name, labelled):
                declined["absence in doubt"] += 1
            elif not any(related(name, other) for other in absent):
                absent.append(name)
        return Presence(self._as_typed(present), self._as_typed(absent), declined)

    def _wanted(self, name: Noun) -> bool:
        return self._vocabulary is None or name in self._vocabulary

    def _as_typed(self, names: list[Noun]) -> list[Noun]:
        return names if self._vocabulary is None else [self._vocabulary[name] for name in names]

    def _is_doubtful(self, name: Noun, labelled: Iterable[Noun]) -> bool:
        if self._vocabulary is None and (name in everyday().vague or _UNASKABLE.search(name.lemma)):
            return True
        return not everyday().mistaken.get(name, set()).isdisjoint(labelled)

    def _plausibility(self, scene: Scene, labelled: dict[Noun, None]) -> dict[Noun, float]:
        """How often each name that could be absent comes with the labelled ones in other pictures."""
        searched = everyday().conspicuous if scene.searched is None else map(noun, sorted(scene.searched))
        return {
            name: 0.02 + sum(self._together[name][other] / self._count[other] for other in labelled)
            for name in searched
            if name not in labelled and name not in everyday().overlooked and self._wanted(name)
        }

    def _may_be_there(self, name: Noun, labelled: Iterable[Noun]) -> bool:
        companions = everyday().accompanies.get(name, ())
        return any(
            other in companions
            or related(name, other)
            or (
                name in self._familiar
                and self._count[other] >= _USUAL_AFTER
                and self._together[name][other] > _TOO_USUAL * self._count[other]
            )
            for other in labelled
        )


def _shuffled(weights: dict[Noun, float], rng: random.Random) -> list[Noun]:
    return sorted(weights, key=lambda name: rng.expovariate(weights[name]))


def _unrelated(names: Iterable[Noun], count: int) -> list[Noun]:
    kept: list[Noun] = []
    for name in names:
        if len(kept) < count and not any(related(name, other) for other in kept):
            kept.append(name)
    return kept
