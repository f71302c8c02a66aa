"""Modality probes, after VLQA: a question on a picture and a passage is also asked without each of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PIL import Image

from semlens.core import YES_NO, Atom, Constraint, Edit, Probe, Query, Rule, yes_or_no
from semlens.formats import Photo, Question, Sample
from semlens.language import Noun, question
from semlens.probes.context import Context
from semlens.probes.given import given_query
from semlens.probes.presences import Contrast, contrasts

ABOUT = (
    "A question about a picture and a passage is asked with both, with a blank picture, and with no passage. A model "
    "that reads both does well only with both. Where the passage gives a rule, what it sees settles the answer."
)
NEEDS = "questions with a passage, or labelled objects"
BOTH, NO_IMAGE, NO_PASSAGE = ("passage", "rule", "lookup"), "no_image", "no_passage"
FAMILIES = {
    "passage": ("Your question", "with its own passage"),
    "rule": ("A rule in the passage", "what is in the picture decides how the rule applies"),
    "lookup": ("A list in the passage", "what is in the picture decides which entry counts"),
    NO_IMAGE: ("Blank picture", "the same question, with the passage alone"),
    NO_PASSAGE: ("No passage", "the same question, with the picture alone"),
}

# What photos are sorted into, the way to say so, and names that suggest nothing about a picture.
_SORTINGS = (
    ("album", "in", ("north album", "south album", "east album", "west album")),
    ("folder", "in", ("March folder", "April folder", "October folder", "November folder")),
    ("shelf", "on", ("first shelf", "second shelf", "third shelf", "fourth shelf")),
)


def suits(sample: Sample, asking: bool) -> bool:
    return (
        any(own.passage for own in sample.questions)
        or bool(sample.scene and sample.scene.entities)
        or (asking and not sample.questions)
    )


def generate(context: Context) -> list[Probe]:
    blank = Edit("blank", partial(_blank, context.photo))
    items = [(own, "passage", None) for own in context.questions if own.passage]
    probes = []
    for number, (own, family, tie) in enumerate(items or _joint(context), 1):
        queries = [replace(given_query(context.image, own), family=family, form=family, source=None)]
        if context.view:
            bare = given_query(context.image, replace(own, text=own.without_passage))
            queries.append(replace(queries[0], label=None, family=NO_IMAGE, edit=blank))
            queries.append(replace(bare, choices=queries[0].choices, label=None, family=NO_PASSAGE, source=None))
        rules: tuple[Rule, ...] = ()
        if tie and context.view:
            plain, same = tie
            rules = (Rule(0, Atom(len(queries)) if same else ~Atom(len(queries))),)
            queries.append(plain)
        group = f"{context.image}#modality-{number}"
        probes.append(Probe("modality", group, tuple(queries), Constraint(len(queries), rules)))
    return probes


def _blank(photo: Photo) -> Image.Image:
    return Image.new("RGB", photo.size, "gray")


def _joint(context: Context) -> Iterator[tuple[Question, str, tuple[Query, bool] | None]]:
    """An item, its family, and the plain question whose answer it has, or has the opposite of."""
    room = context.budget // (4 if context.view else 1)
    for contrast, _ in zip(contrasts(context), range((room + 1) // 2), strict=False):
        yield _rule(context, contrast)
        if (room := room - 2) >= 0:
            yield _lookup(context, contrast), "lookup", None


def _asked(passage: str, text: str, answer: str | None, options: tuple[str, ...] = ()) -> Question:
    return Question(f"{passage}\n{text}", (answer,) if answer else (), options, passage=passage)


def _sorted(context: Context, first: str, second: str) -> tuple[str, str, str, list[str]]:
    """A passage that sends two sorts of photo to two places, in either order."""
    kind, word, names = context.rng.choice(_SORTINGS)
    places = context.rng.sample(names, 2)
    lines = [f"Photos {sort} go {word} the {place}." for sort, place in zip((first, second), places, strict=True)]
    return " ".join(context.rng.sample(lines, 2)), kind, word, places


def _rule(context: Context, contrast: Contrast) -> tuple[Question, str, tuple[Query, bool]]:
    there, same = context.rng.random() < 0.5, context.rng.random() < 0.5
    name: Noun = contrast.present if there else contrast.absent
    passage, _, word, places = _sorted(context, f"with {name.indefinite}", f"with no {name.text}")
    label, plain = (yes_or_no(value) if contrast.labelled else None for value in (there == same, there))
    item = _asked(passage, f"Does this photo go {word} the {places[not same]}?", label, YES_NO)
    return item, "rule", (Query((context.image,), question(Atom(name)), label=plain, form="is there A"), same)


def _lookup(context: Context, contrast: Contrast) -> Question:
    passage, kind, word, places = _sorted(context, *(f"with {name.indefinite}" for name in contrast[:2]))
    options = tuple(context.rng.sample(places, 2))
    return _asked(
        passage, f"Which {kind} does this photo go {word}?", places[0] if contrast.labelled else None, options
    )
