"""Geometry probes: left and right, higher and lower, nearer and farther, with converses and transitivity.

A coin decides which thing is named first and which word is used, so every form is true as often as it is false.
"""

import random
from collections.abc import Sequence
from itertools import permutations, zip_longest

from semlens.core import Atom, Probe, yes_or_no
from semlens.formats import Sample
from semlens.probes.context import Context
from semlens.probes.layout import ACROSS, AWAY, DOWN, Layout, Pair, Wording, fitting, has_boxes
from semlens.probes.sheet import Sheet
from semlens.probes.things import Referent

ABOUT = (
    'The model is asked where one thing is beside another ("Is the dog to the left of the cat?"). Its answer settles '
    "the converse, a yes rules out the opposite, and two yeses in a chain settle a third question."
)
NEEDS = "objects with boxes"
FAMILIES = {
    "converse": ("Converse", "A left of B is B right of A"),
    "opposite": ("Opposite", "if A is left of B, it is not right of B"),
    "asymmetry": ("Asymmetry", "if A is left of B, B is not left of A"),
    "transitivity": ("Transitivity", "if A is left of B and B of C, then A is left of C"),
}
# Whether a family exchanges the two things, and whether it takes the opposite word.
_CHANGES = (("opposite", 0, 1), ("converse", 1, 1), ("asymmetry", 1, 0))


def suits(sample: Sample, asking: bool) -> bool:
    return has_boxes(sample, 2)


def generate(context: Context) -> list[Probe]:
    layout, sheet, rng = Layout(context), Sheet(context, "geometry"), context.rng
    axes = [
        [(row, rng.choice(fitting(wordings, row))) for row in _rows(pairs, rng)]
        for pairs, wordings in ((layout.across(), ACROSS), (layout.down(), DOWN), (layout.away(), AWAY))
    ]
    rng.shuffle(axes)
    for turn in zip_longest(*axes):
        for row, wording in filter(None, turn):
            (_ask_pair if len(row) == 2 else _ask_chain)(sheet, row, wording, rng)
    return sheet.probes()


def _rows(pairs: list[Pair], rng: random.Random) -> list[Sequence[Referent]]:
    """Things in their order along an axis: one chain of three if there is any, and the pairs that it leaves."""
    left = {(pair.first.text, pair.second.text): pair for pair in rng.sample(pairs, len(pairs))}
    chains = (
        (a, b, c)
        for (a, b), (middle, c) in permutations(left.values(), 2)
        if b is middle and (a.text, c.text) in left
    )  # fmt: skip
    if (chain := next(chains, None)) is None:
        return list(left.values())
    rows: list[Sequence[Referent]] = [pair for pair in left.values() if not all(thing in chain for thing in pair)]
    rows.insert(rng.randrange(2), chain)
    return rows


def _ask_pair(sheet: Sheet, row: Sequence[Referent], wording: Wording, rng: random.Random) -> None:
    if sheet.room < 2:
        return
    first, word, plain = rng.randrange(2), rng.randrange(2), None
    # In their own order, yes and no take turns, which the export's balancer likes best.
    changes = sorted(rng.sample(_CHANGES, min(sheet.room - 1, len(_CHANGES))), key=_CHANGES.index)
    for family, exchanged, opposed in [("plain", 0, 0), *changes]:
        subject, said = first ^ exchanged, word ^ opposed
        # A no to "left" leaves "right" open, since the two may be level.
        rule = (None, None) if plain is None else (plain, None) if exchanged == opposed else (~plain, False)
        text = wording.ask(said, row[subject], row[1 - subject])
        index = sheet.add(text, *rule, label=yes_or_no(subject == said), family=family, form=wording.form(said))
        plain = plain or Atom(index)


def _ask_chain(sheet: Sheet, row: Sequence[Referent], wording: Wording, rng: random.Random) -> None:
    """From both ends: one way every answer is yes, and the other way no."""
    word = rng.randrange(2)
    for backwards in rng.sample((0, 1), min(sheet.room // 3, 2)):
        a, b, c = row[::-1] if backwards else row
        label, form = yes_or_no(backwards == word), wording.form(word)
        one, two = (Atom(sheet.add(wording.ask(word, *link), label=label, form=form)) for link in ((a, b), (b, c)))
        sheet.add(wording.ask(word, a, c), one & two, True, label=label, family="transitivity", form=form)
