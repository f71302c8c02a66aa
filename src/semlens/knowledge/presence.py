"""What a labelled scene surely shows, and what it surely does not."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from semlens.core import Scene
from semlens.knowledge.everyday import everyday
from semlens.knowledge.relatives import related
from semlens.language import Noun, lexicon, noun

# An object is asked about when its largest instance covers this share of the picture.
MIN_COVERAGE = 0.02
MIN_CONFIDENCE = 0.9
# Above this share, size no longer makes a label any safer.
_AMPLE_COVERAGE = 0.1
# A name that comes with a present one more often than this is more likely missed than absent.
_TOO_USUAL = 0.5
_USUAL_AFTER = 20
_UNASKABLE = re.compile(
    r"^(?:no|not|non|with|without)\b|\b(?:and|or)\b|/|^[\W\d]*$|^(?:class|label|category) ?\d+$| v\d+$|"
    r"^(?:good|bad|ok|normal|none|other|unknown)$"
)


@lru_cache(maxsize=1 << 14)
def is_unaskable(name: Noun) -> bool:
    """Class names such as "no helmet", "cat or dog", "3" and "damaged" hold logic, or name no thing."""
    if _UNASKABLE.search(name.lemma):
        return True
    return name.lemma.endswith(("ed", "ing")) and " " not in name.lemma and name.lemma not in lexicon().words


class LabelledWorld:
    """Judges scenes against the data set that they come from, which tells what is plausible in each.

    `present` and `absent` yield names in random order, weighted towards the best questions, and none related
    to an earlier one. They count the labels that they pass over in `declined`, by reason.
    """

    def __init__(self, scenes: Iterable[Scene], vocabulary: Sequence[Noun] | None = None) -> None:
        self._vocabulary = None if vocabulary is None else {name: name for name in vocabulary}
        self._familiar = set(everyday().vocabulary)
        self._count: Counter[Noun] = Counter()
        self._together: defaultdict[Noun, Counter[Noun]] = defaultdict(Counter)
        self.scenes_by_clear_names: Counter[int] = Counter()
        self._sought: dict[frozenset[str] | None, set[str]] = {}
        self._doubts: dict[tuple[str, str], bool] = {}
        conspicuous = set(everyday().conspicuous)
        for scene in scenes:
            names = _sizes(scene)
            self._count.update(names.keys())
            for name in names.keys() if scene.searched is not None else names.keys() & conspicuous:
                self._together[name].update(names.keys())
            self.scenes_by_clear_names[len(self._clear(names, Counter()))] += 1

    def present(self, scene: Scene, rng: random.Random, declined: Counter[str]) -> Iterator[Noun]:
        return self._unrelated(_shuffled(self._clear(_sizes(scene), declined), rng))

    def absent(self, scene: Scene, rng: random.Random, declined: Counter[str]) -> Iterator[Noun]:
        labelled = list(_sizes(scene))

        def sure(name: Noun) -> bool:
            if doubtful := self._is_doubtful(name, ()) or self._may_be_there(name, labelled):
                declined["absence in doubt"] += 1
            return not doubtful

        # A picture with no labels at all may just not have been labelled.
        candidates = _shuffled(self._plausibility(scene, labelled), rng) if labelled else []
        return self._unrelated(filter(sure, candidates))

    def survey(self, scene: Scene, declined: Counter[str]) -> tuple[tuple[Noun, ...], tuple[Noun, ...]]:
        """The names that a scene surely shows, and all that it labels, each in a fixed order."""
        sizes = _sizes(scene)
        labelled = sorted(sizes, key=lambda name: name.lemma)
        clear = self._clear(sizes, declined)
        return tuple([self._spelled(name) for name in labelled if name in clear]), tuple(labelled)

    def is_guessed(self, name: Noun) -> bool:
        """Whether such a label needs something to bear it out. The user's own names are taken at their word."""
        return self._vocabulary is None and name in everyday().guessed

    def rules_out(self, searched: frozenset[str] | None, labelled: Sequence[Noun], name: Noun) -> bool:
        """Whether a scene with these labels surely lacks `name`, which may be a kind of a category: "puppy"."""
        if not labelled:
            return False
        if (sought := self._sought.get(searched)) is None:
            names = everyday().conspicuous if searched is None else map(noun, searched)
            sought = {n.lemma for n in names if n not in everyday().overlooked and not self._is_doubtful(n, ())}
            self._sought[searched] = sought
        if name.lemma not in sought:
            name = everyday().category_of(name)
            if name.lemma not in sought:
                return False
        for other in labelled:
            if (doubt := self._doubts.get((name.lemma, other.lemma))) is None:
                doubt = self._doubts[name.lemma, other.lemma] = self._may_be_there(name, (other,))
            if doubt:
                return False
        return True

    def _spelled(self, name: Noun) -> Noun:
        return name if self._vocabulary is None else self._vocabulary[name]

    def _clear(self, sizes: dict[Noun, float], declined: Counter[str]) -> dict[Noun, float]:
        """The names that can be asked about, each with a weight."""
        weights = {}
        for name in filter(self._wanted, sizes):
            if sizes[name] < MIN_COVERAGE:
                declined["tiny or uncertain object"] += 1
            elif self._is_doubtful(name, sizes):
                declined["vague label"] += 1
            else:
                weights[name] = min(sizes[name], _AMPLE_COVERAGE) * (5 if name in self._familiar else 1)
        return weights

    def _unrelated(self, names: Iterable[Noun]) -> Iterator[Noun]:
        kept: list[Noun] = []
        for name in names:
            if not any(related(name, other) for other in kept):
                kept.append(name)
                yield self._spelled(name)

    def _wanted(self, name: Noun) -> bool:
        return self._vocabulary is None or name in self._vocabulary

    def _is_doubtful(self, name: Noun, labelled: Iterable[Noun]) -> bool:
        if self._vocabulary is None and (name in everyday().vague or is_unaskable(name)):
            return True
        return name in everyday().mistaken and not everyday().mistaken[name].isdisjoint(labelled)

    def _plausibility(self, scene: Scene, labelled: list[Noun]) -> dict[Noun, float]:
        """How often each name that could be absent comes with the labelled ones in other pictures."""
        searched = everyday().conspicuous if scene.searched is None else map(noun, sorted(scene.searched))
        excluded = everyday().overlooked.union(labelled)
        return {
            name: 0.02 + sum(self._together[name][other] / (self._count[other] or 1) for other in labelled)
            for name in searched
            if name not in excluded and self._wanted(name)
        }

    def _may_be_there(self, name: Noun, labelled: Iterable[Noun]) -> bool:
        companions = everyday().accompanies.get(name, ())
        return any(
            other in companions
            or related(name, other)
            or (name.lemma == "person" and is_unaskable(other))  # "No helmet" is said of someone.
            or (
                name in self._familiar
                and self._count[other] >= _USUAL_AFTER
                and self._together[name][other] > _TOO_USUAL * self._count[other]
            )
            for other in labelled
        )


def _sizes(scene: Scene) -> dict[Noun, float]:
    """Every labelled name, with the share of the picture that its largest confident instance covers."""
    sizes: dict[Noun, float] = {}
    for entity in scene.entities:
        size = (scene.coverage(entity) or 0) if entity.confidence >= MIN_CONFIDENCE else 0
        name = noun(entity.name)
        sizes[name] = max(size, sizes.get(name, 0))
    return sizes


def _shuffled(weights: dict[Noun, float], rng: random.Random) -> list[Noun]:
    names = sorted(weights, key=lambda name: name.lemma)  # The order of a file's entries must not matter.
    return sorted(names, key=lambda name: rng.expovariate(weights[name]))
