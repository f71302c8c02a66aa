"""Mirror probes: what is left in a picture is right in its mirror image, and nothing else changes.

The rules hold whatever the picture shows, so an audit needs no labels.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, combinations, islice, zip_longest
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from semlens.core import YES_NO, Atom, Edit, Entity, Probe, yes_or_no
from semlens.formats import Photo, Question, Sample
from semlens.language import Noun, question
from semlens.language.sides import SIDE, mirrored
from semlens.models import OpenQuestion, View
from semlens.probes.context import Context
from semlens.probes.given import agreed_query
from semlens.probes.layout import ACROSS, DOWN, Layout, Wording, fitting, has_boxes
from semlens.probes.sheet import Sheet
from semlens.probes.things import Referent

ABOUT = (
    "The model is asked about a picture and about its mirror image. What it puts on the left in one must be on the "
    "right in the other, and what is there, or higher, must stay so."
)
NEEDS = "objects with boxes, or answered questions about left and right"
FAMILIES = {
    "mirrored_side": ("Mirrored side", "in the left half becomes in the right half"),
    "mirrored_order": ("Mirrored order", "A left of B becomes A right of B"),
    "mirrored_height": ("Height in a mirror", "higher stays higher"),
    "mirrored_presence": ("Presence in a mirror", "what is there stays there"),
    "mirrored_given": ("Your question, mirrored", "with left and right exchanged"),
}

_HALF = Wording("{verb} {0} in the {word} half of the picture", ("left", "right"))
_ANY_HALF = Wording("{verb} there {0} in the {word} half of the picture", ("left", "right"))
_ANY_LEVEL = Wording("{verb} there {0} in the {word} half of the picture", ("top", "bottom"))
# A thing is in one half if this much of its box is, and its middle is this far from the picture's.
_MOSTLY, _OFF_CENTRE = 0.9, 0.1


class _Twin(NamedTuple):
    """A question, and the one that has the same answer on the mirror image."""

    family: str
    texts: tuple[str, str]
    forms: tuple[str, str]
    label: str | None = None
    choices: tuple[str, ...] = YES_NO


def suits(sample: Sample, asking: bool) -> bool:
    return asking or has_boxes(sample, 1) or any((twin := _given(own)) and twin.label for own in sample.questions)


def generate(context: Context) -> list[Probe]:
    layout, sheet, rng = (
        Layout(context, lambda thing: not SIDE.search(thing.text)),
        Sheet(context, "mirror"),
        context.rng,
    )
    edit = Edit("mirrored", partial(_mirror_image, context.photo))
    own, labelled = _own(context), _labelled(context, layout)
    guessed = _guessed(context, context.view) if context.view and not any(labelled[:2]) else []
    turning = [own, *labelled[:2], *guessed[:2]]
    rng.shuffle(turning)
    for twins in filter(None, chain.from_iterable(zip_longest(*turning, *labelled[2:], *guessed[2:]))):
        fresh = [twin for twin in twins if not sheet.has(twin.texts[0], None) and not sheet.has(twin.texts[1], edit)]
        plain = [(twin, _add(sheet, twin, 0)) for twin in fresh[: sheet.room // 2]]
        for twin, index in plain:
            _add(sheet, twin, 1, follows=Atom(index), family=twin.family, edit=edit)
    return sheet.probes()


def _add(sheet: Sheet, twin: _Twin, which: int, **fields: Any) -> int:
    return sheet.add(twin.texts[which], form=twin.forms[which], label=twin.label, choices=twin.choices, **fields)


def _mirror_image(photo: Photo) -> Image.Image:
    return ImageOps.mirror(photo.picture)


def _labelled(context: Context, layout: Layout) -> list[list[list[_Twin]]]:
    rng = context.rng
    halves = [(thing, half) for thing in layout.things if (half := _half(thing)) is not None]
    turns = [
        [(pair[::-1], 1) if rng.getrandbits(1) else (pair, 0) for pair in pairs]
        for pairs in (layout.across(), layout.down())
    ]
    families = [
        [_both_words(context, "mirrored_side", _HALF, [thing], half) for thing, half in halves],
        [
            _both_words(context, "mirrored_order", rng.choice(fitting(ACROSS, pair)), pair, true)
            for pair, true in turns[0]
        ],
        [_both_words(context, "mirrored_height", rng.choice(DOWN), pair, true) for pair, true in turns[1]],
    ]
    for family in families:
        rng.shuffle(family)
    # What must stay the same is a control, and one of each is enough.
    return [*families[:2], families[2][:1], list(islice(_exchanged(context), 1))]


def _half(thing: Referent) -> int | None:
    left, _, right, _ = thing.box
    on_the_left = (0.5 - left) / (right - left)
    if abs(thing.middle(0) - 0.5) < _OFF_CENTRE:
        return None
    mostly = 1 if thing.spread else _MOSTLY
    return 0 if on_the_left >= mostly else 1 if on_the_left <= 1 - mostly else None


def _both_words(
    context: Context, family: str, wording: Wording, things: Sequence[Referent], true: int | None
) -> list[_Twin]:
    """With each of the two words, so that a text that is true of one picture is false of the other."""
    twins = []
    for word in context.rng.sample((0, 1), 2):
        after = 1 - word if wording.words[0] == "left" else word
        texts = wording.ask(word, *things), wording.ask(after, *things)
        label = None if true is None else yes_or_no(word == true)
        twins.append(_Twin(family, texts, (wording.form(word), wording.form(after)), label))
    return twins


def _presence(name: Noun, present: bool | None) -> _Twin:
    return _Twin("mirrored_presence", (question(Atom(name)),) * 2, ("is there A",) * 2, yes_or_no(present))


def _exchanged(context: Context) -> Iterator[list[_Twin]]:
    """A thing that this picture shows and a partner lacks, and the reverse."""
    own, rng = context.evidence, context.rng
    for present, absent in map(own.against, context.partners if own.shows else ()):
        if present and not any(SIDE.search(name.text) for name in (*present, *absent)):
            yield rng.sample([_presence(rng.choice(present), True), _presence(rng.choice(absent), False)], 2)


def _guessed(context: Context, view: View) -> list[list[list[_Twin]]]:
    """Unlabelled questions about what the labels or the model say is there."""
    subjects = context.chooser.choose(context.scene, view, 3, 2, context.rng, context.declined)
    subjects = [subject for subject in subjects if not SIDE.search(subject.noun.text)]
    names = [subject.noun for subject in subjects if subject.present] or [subject.noun for subject in subjects]
    some = [_unplaced(name, name.indefinite if name.article else f"any {name.text}") for name in names]
    pairs = combinations([_unplaced(name, f"the {name.text}") for name in names], 2)
    return [
        [_both_words(context, "mirrored_side", _ANY_HALF, [thing], None) for thing in some],
        [_both_words(context, "mirrored_order", ACROSS[0], pair, None) for pair in pairs],
        [_both_words(context, "mirrored_height", _ANY_LEVEL, [thing], None) for thing in some[:1]],
        [[_presence(subject.noun, subject.present if subject.labelled else None)] for subject in subjects[:2]],
    ]


def _unplaced(name: Noun, text: str) -> Referent:
    return Referent(text, name, Entity(name.text), (0, 0, 1, 1))


def _own(context: Context) -> list[list[_Twin]]:
    twins = []
    for own in (own for own in context.questions if SIDE.search(own.text)):
        if (twin := _given(own)) is None:
            context.declined["left or right may not change sides in a mirror"] += 1
        elif twin.label or context.view:
            twins.append([twin])
    return context.rng.sample(twins, len(twins))


def _given(own: Question) -> _Twin | None:
    if not SIDE.search(own.text) or any(map(SIDE.search, (*own.answers, *own.options))):
        return None
    if (text := mirrored(own.text)) is None:
        return None
    query = agreed_query("", own)
    if query.choices not in (YES_NO, ()):
        text = str(OpenQuestion(text, query.choices))
    return _Twin("mirrored_given", (query.text, text), ("your question",) * 2, query.label, query.choices)
