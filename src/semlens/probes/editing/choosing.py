"""Choosing a picture's edits."""

from collections.abc import Iterator

from semlens.language import Noun
from semlens.models.inpainter import Inpainter, load_inpainter
from semlens.probes.context import Context
from semlens.probes.editing.census import Census
from semlens.probes.editing.doubt import Doubt, declining
from semlens.probes.editing.recolouring import Recolouring, recolouring
from semlens.probes.editing.removal import Removal, removal
from semlens.probes.editing.things import things

# Each edit costs a model a fresh look at the picture.
_QUESTIONS_AN_EDIT, _MOST_EDITS = 12, 4


def chosen_edits(context: Context, census: Census) -> list[Removal | Recolouring]:
    """Removals and recolourings by turns, each of which surely changes an answer."""
    names = context.rng.sample(census.names, len(census.names))
    kinds = [_removals(context, census, names), _recolourings(context, census, names)]
    context.rng.shuffle(kinds)
    edits: list[Removal | Recolouring] = []
    wanted = min(max(context.budget // _QUESTIONS_AN_EDIT, 1), _MOST_EDITS)
    while kinds and len(edits) < wanted:
        if (edit := next(kind := kinds.pop(0), None)) is not None:
            edits.append(edit)
            kinds.append(kind)
    return edits


def _recolourings(context: Context, census: Census, names: list[Noun]) -> Iterator[Removal | Recolouring]:
    for name in names:
        if name in things("paintable"):
            with declining(context.declined):
                yield recolouring(census, name, context.rng)


def _removals(context: Context, census: Census, names: list[Noun]) -> Iterator[Removal | Recolouring]:
    inpainter = load_inpainter(context.tools.inpainter) if context.tools.inpainter else None
    for name in names:
        with declining(context.declined):
            found = census.complete(name)
            if len(found) > 1:
                with declining(context.declined):
                    yield _some(context, census, name, inpainter)
            census.check_absent_without(name)
            yield removal(census, name, found, inpainter)


def _some(context: Context, census: Census, name: Noun, inpainter: Inpainter | None) -> Removal:
    """Of a random number of instances, or of as many of them as can go."""
    found, doubts = census.counted(name), []
    wanted, made = context.rng.randrange(1, len(found)), None
    for entity in context.rng.sample(found, len(found)):
        gone = (*made.gone, entity) if made else (entity,)
        try:
            made = removal(census, name, gone, inpainter) if len(gone) <= wanted else made
        except Doubt as doubt:
            doubts.append(doubt)
    if made is None:
        raise doubts[0]
    return made
