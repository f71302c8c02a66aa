"""Choosing a picture's edits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from semlens.core import Entity
from semlens.knowledge import related
from semlens.language import Noun
from semlens.models.inpainter import load_inpainter
from semlens.probes.context import Context
from semlens.probes.editing.census import Census
from semlens.probes.editing.doubt import Doubt, declining
from semlens.probes.editing.recolouring import Recolouring, recolouring
from semlens.probes.editing.removal import Removal, removal
from semlens.probes.editing.things import things

Change = Removal | Recolouring

# Each edit costs a model a fresh look at the picture.
_QUESTIONS_AN_EDIT, _MOST_EDITS = 12, 4
# Of the things that could go for a control, this many are tried. A smaller one would leave no mark to speak of.
_MOST_TRIED, _NOTICEABLE = 4, 0.008


class Chooser:
    def __init__(self, context: Context, census: Census) -> None:
        self._rng, self._declined, self._census = context.rng, context.declined, census
        self._inpainter = load_inpainter(context.tools.inpainter) if context.tools.inpainter else None
        self._names = context.rng.sample(census.names, len(census.names))
        self.most = min(max(context.budget // _QUESTIONS_AN_EDIT, 1), _MOST_EDITS)

    def telling(self) -> list[Change]:
        """Removals and recolourings by turns, each of which surely changes an answer."""
        kinds = self._rng.sample([self._removals(), self._recolourings()], 2)
        changes: list[Change] = []
        while kinds and len(changes) < self.most:
            if change := next(kind := kinds.pop(0), None):
                changes.append(change)
                kinds.append(kind)
        return changes

    def incidental(self, besides: Sequence[Change]) -> Iterator[Removal]:
        """Removals that settle nothing about their own kind of thing, such as of one cup, and so serve as controls."""
        census, edited = self._census, [change.name for change in besides]
        spare = [
            (name, entity)
            for name in census.instances
            if name not in edited and not all(related(name, other) for other in census.names)
            for entity in census.confident(name)
            if not entity.crowd and census.size(entity) > _NOTICEABLE
        ]
        for name, entity in self._rng.sample(spare, min(len(spare), _MOST_TRIED)):
            with suppress(Doubt):
                yield removal(census, name, [entity], self._inpainter)

    def _recolourings(self) -> Iterator[Change]:
        for name in self._names:
            if name in things("paintable") | things("trimmed"):
                with declining(self._declined):
                    yield recolouring(self._census, name, self._rng)

    def _removals(self) -> Iterator[Change]:
        for name in self._names:
            with declining(self._declined):
                found = self._census.complete(name)
                if len(found) > 1:
                    with declining(self._declined):
                        yield self._some(name, self._census.counted(name))
                yield removal(self._census, name, found, self._inpainter)

    def _some(self, name: Noun, found: list[Entity]) -> Removal:
        """Of a random number of instances, or of as many of them as can go."""
        wanted, made, doubts = self._rng.randrange(1, len(found)), None, []
        for entity in self._rng.sample(found, len(found)):
            if len(gone := (*made.gone, entity) if made else (entity,)) > wanted:
                break
            try:
                made = removal(self._census, name, gone, self._inpainter)
            except Doubt as doubt:
                doubts.append(doubt)
        if made is None:
            raise doubts[0]
        return made
