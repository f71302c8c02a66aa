"""Things that a picture shows and things that it lacks, for probes whose answer turns on one of them."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from semlens.core import Scene
from semlens.formats.clevr import BLOCK_VALUES, SHAPES, is_clevr
from semlens.knowledge import related
from semlens.knowledge.naming import confusable
from semlens.language import Noun, noun
from semlens.probes.context import Context
from semlens.probes.things import things_in


class Contrast(NamedTuple):
    """`others` are all that it shows, and `missing` things that it lacks: by labels, or by the model's word."""

    present: Noun
    absent: Noun
    others: list[Noun]
    missing: list[Noun]
    labelled: bool = True


def apart(first: Noun, second: Noun) -> bool:
    """Whether something can be done to the one and leave the other alone."""
    if {first.lemma.rpartition(" ")[2], second.lemma.rpartition(" ")[2]} <= SHAPES:
        return first != second
    return not (related(first, second) or confusable(first, second) or confusable(second, first))


def contrasts(context: Context) -> Iterator[Contrast]:
    """In a data set, a partner has each pair the other way round, so that neither name gives an answer away."""
    rng, own = context.rng, context.evidence
    labelled = True
    if context.scene and is_clevr(context.scene):
        present, absent = _blocks(context, context.scene)
    elif context.scene and context.has_partners and (pairs := [p for p in map(own.against, context.partners) if p[0]]):
        missing = list(dict.fromkeys(name for _, names in pairs for name in names))
        for present, absent in pairs:
            yield Contrast(rng.choice(present), rng.choice(absent), list(own.shows), missing)
        return
    elif context.view:
        subjects = context.chooser.choose(context.scene, context.view, 3, 3, rng, context.declined)
        present, absent = ([each.noun for each in subjects if each.present is value] for value in (True, False))
        labelled = all(subject.labelled for subject in subjects)
    elif context.must_balance:
        present, absent = [], []
    else:
        present, absent = list(own.shows), list(islice(context.plausibly_absent(), 4))
    if not (present and absent):
        context.declined["nothing is surely there, or surely not"] += 1
    for pair in zip(rng.sample(present, len(present)), rng.sample(absent, len(absent)), strict=False):
        yield Contrast(*pair, present, absent, labelled)


def _blocks(context: Context, scene: Scene) -> tuple[list[Noun], list[Noun]]:
    """Colours with shapes. CLEVR draws them evenly, so each is as likely to be present as any other."""
    clear = [thing.entity for thing in things_in(scene, (), context.evidence.world) if thing.clear]
    present, absent = [], []
    for colour, shape in product(BLOCK_VALUES["color"], BLOCK_VALUES["shape"]):
        if any(own.name == shape and colour in own.attributes for own in clear):
            present.append(noun(f"{colour} {shape}"))
        elif not any(own.name == shape and colour in own.attributes for own in scene.entities):
            absent.append(noun(f"{colour} {shape}"))
    return present, absent
