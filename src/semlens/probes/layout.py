"""Which things lie clearly before others along each axis of a picture, and how that is asked."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

from semlens.formats import Sample
from semlens.formats.photo import MISFIT
from semlens.knowledge.naming import are_peers
from semlens.language.words import sentence
from semlens.probes.context import Context
from semlens.probes.distances import CLEARLY_FARTHER, spans
from semlens.probes.referents import referents
from semlens.probes.things import Referent

# Between two boxes and between their middles, as shares of the picture.
_GAP, _STRIDE = 0.01, 0.12
# Between the middles of two that overlap.
_OVERLAPPING = 0.16


@dataclass(frozen=True, slots=True)
class Wording:
    """`words[0]` is said of the thing that comes first along the axis, and `words[1]` of the other."""

    template: str
    words: tuple[str, str]

    def ask(self, word: int, *things: Referent) -> str:
        return sentence(self.template.format(*(t.text for t in things), verb=things[0].name.be, word=self.words[word]))

    def form(self, word: int) -> str:
        return self.template.format("A", "B", verb="is", word=self.words[word])


ACROSS = (
    Wording("from the viewer's point of view, {verb} {0} to the {word} of {1}", ("left", "right")),
    Wording("{verb} {0} further to the {word} in the picture than {1}", ("left", "right")),
)
DOWN = (
    Wording("{verb} {0} {word} in the picture than {1}", ("higher up", "lower down")),
    Wording("{verb} {0} closer to the {word} of the picture than {1}", ("top", "bottom")),
)
AWAY = (
    Wording("{verb} {0} {word} the camera than {1}", ("closer to", "farther from")),
    Wording("{verb} {0} {word} the viewer than {1}", ("nearer to", "farther away from")),
)


class Pair(NamedTuple):
    """`first` is left of `second`, or higher, or nearer."""

    first: Referent
    second: Referent


def fitting(wordings: Sequence[Wording], row: Sequence[Referent]) -> Sequence[Wording]:
    """Someone on a bench may be further to the left than it, but is not to the left of it."""
    overlap = any(first.box[2] > second.box[0] for first, second in combinations(sorted(row, key=lambda t: t.box), 2))
    return wordings[1:] if wordings is ACROSS and overlap else wordings


def has_boxes(sample: Sample, count: int) -> bool:
    return sample.scene is not None and sum(entity.xyxy is not None for entity in sample.scene.entities) >= count


class Layout:
    def __init__(self, context: Context, wanted: Callable[[Referent], bool] | None = None) -> None:
        self._context = context
        fits = context.scene is not None and context.photo.fits(context.scene)
        if context.scene is not None and not fits:
            context.declined[MISFIT] += 1
        self.things = list(filter(wanted, referents(context.evidence, context.declined))) if fits else []

    def across(self) -> list[Pair]:
        return self._counted(things := [thing for thing in self.things if not thing.sided], _apart(things, 0))

    def down(self) -> list[Pair]:
        pairs = self._counted(self.things, _apart(self.things, 1))
        return self._declining(pairs, [pair for pair in pairs if self._is_fair(pair) or self._partner_reverses(pair)])

    def away(self) -> list[Pair]:
        if self._context.tools.depth is None and all(thing.entity.depth is None for thing in self.things):
            return []
        things = [thing for thing in self.things if not thing.spread]
        every = [Pair(*two) for two in permutations(things, 2)]
        if not any(map(self._is_fair, every)):  # Then the depth model need not run.
            return self._declining(every[::2], [])
        found = dict(zip((thing.text for thing in things), spans(self._context, things), strict=True))
        pairs = [
            pair
            for pair in every
            if (near := found[pair.first.text]) and (far := found[pair.second.text])
            if near[1] * CLEARLY_FARTHER < far[0]
        ]
        return self._declining(self._counted(things, pairs), list(filter(self._is_fair, pairs)))

    def _is_fair(self, pair: Pair) -> bool:
        """A lamp is higher than a couch, and a fork nearer than a wall, without a look at the picture."""
        return are_peers(pair.first.name, pair.second.name) or not self._context.must_balance

    def _partner_reverses(self, pair: Pair) -> bool:
        """Whether a partner will ask in the same words, and have the other answer."""
        return any(
            (other.second.text, other.first.text) == (pair.first.text, pair.second.text)
            for partner in self._context.partners
            if pair.first.name in partner.labelled and pair.second.name in partner.labelled
            for other in _apart(referents(partner, Counter()), 1)
        )

    def _counted(self, things: Sequence[Referent], pairs: list[Pair]) -> list[Pair]:
        if close := len(things) * (len(things) - 1) // 2 - len(pairs):
            self._context.declined["no clear margin between two things"] += close
        return pairs

    def _declining(self, pairs: list[Pair], kept: list[Pair]) -> list[Pair]:
        if len(kept) < len(pairs):
            self._context.declined["the names would give the position away"] += len(pairs) - len(kept)
        return kept


def _apart(things: Sequence[Referent], axis: int) -> list[Pair]:
    return [Pair(a, b) for a, b in permutations(things, 2) if _comes_before(a, b, axis)]


def _comes_before(a: Referent, b: Referent, axis: int) -> bool:
    """With a gap, or else with each middle clear of the other."""
    a_end, b_start = a.box[axis + 2], b.box[axis]
    stride = b.middle(axis) - a.middle(axis)
    if a_end + _GAP <= b_start:
        return stride >= _STRIDE
    clear = min(b_start - a.middle(axis), b.middle(axis) - a_end) >= _GAP
    return clear and stride >= _OVERLAPPING and not (a.spread or b.spread)
