"""What-if probes, after CLEVR_HYP: a question about the picture as it would be after an action."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from semlens.core import Atom, Formula, Probe, yes_or_no
from semlens.formats import Sample
from semlens.formats.clevr import is_clevr
from semlens.language import Noun, question
from semlens.probes.context import Context
from semlens.probes.presences import Contrast, apart, contrasts
from semlens.probes.sheet import Sheet
from semlens.probes.whatif_blocks import block_questions

ABOUT = (
    "The model is asked what would be there if something were removed, added or replaced. What it says is there now "
    "settles that."
)
NEEDS = "labelled objects"
FAMILIES = {
    "removed": ("If removed", "with every A gone, A or B comes down to B"),
    "added": ("If added", "with an A added, A and B comes down to B"),
    "replaced": ("If replaced", "with every A replaced by a B, there is a B if there was either"),
    "counted": ("Count after an action", "of CLEVR's objects, after some are added, removed or changed"),
    "moved": ("Side after a move", "of a CLEVR object that is put on another"),
}


class _Item(NamedTuple):
    """Its answer is yes if any of the `deciding` things is there."""

    family: str
    text: str
    deciding: tuple[Noun, ...]


def suits(sample: Sample, asking: bool) -> bool:
    return asking or bool(sample.scene and sample.scene.entities)


def generate(context: Context) -> list[Probe]:
    sheet, plain = Sheet(context, "whatif"), dict[Noun, int]()
    if context.scene and is_clevr(context.scene):
        for text, fields in block_questions(context, context.scene, context.budget // 2):
            sheet.add(text, **fields)
    drawn = [[(contrast, pair) for pair in _pairs(context, contrast)] for contrast in contrasts(context)]
    for contrast, pair in filter(None, chain.from_iterable(zip_longest(*drawn))):
        fresh = [name for name in dict.fromkeys(n for item in pair for n in item.deciding) if name not in plain]
        if sheet.room < 2 + len(fresh) or any(sheet.has(item.text, None) for item in pair):
            continue
        for name in fresh:
            label = yes_or_no(name in contrast.others) if contrast.labelled else None
            plain[name] = sheet.add(question(Atom(name)), label=label, form="is there A")
        for family, text, deciding in context.rng.sample(pair, 2):
            follows: Formula[int] = Atom(plain[deciding[0]])
            follows = follows | Atom(plain[deciding[1]]) if deciding[1:] else follows
            label = yes_or_no(contrast.present in deciding) if contrast.labelled else None
            sheet.add(text, follows, label=label, family=family, form=family)
    return sheet.probes()


def _pairs(context: Context, contrast: Contrast) -> Iterator[list[_Item]]:
    """Two questions that differ only in the thing that decides them, so that one is true and one false."""
    rng, both = context.rng, contrast[:2]
    shown, lacked = ([own for own in names if all(apart(own, name) for name in both)] for names in contrast[2:4])
    for family in rng.sample(("removed", "added", "replaced"), 3):
        if not (pool := shown if family == "removed" else lacked):
            continue
        other, order = rng.choice(pool), rng.choice((1, -1))
        yield [_item(family, name, other, order) for name in both]


def _item(family: str, name: Noun, other: Noun, order: int) -> _Item:
    first, second = (name.indefinite, other.indefinite)[::order]
    if family == "removed":
        return _Item(family, f"If {_all(other)} were removed, would there be {first} or {second}?", (name,))
    if family == "added":
        return _Item(family, f"If {other.indefinite} were added, would there be both {first} and {second}?", (name,))
    text = f"If {_all(name)} (if any) were replaced by {other.indefinite}, would there be {other.indefinite}?"
    return _Item(family, text, (name, other))


def _all(name: Noun) -> str:
    """Without saying that there is one."""
    return f"every {name.text}" if name.number == "singular" else f"all {name.text}"
