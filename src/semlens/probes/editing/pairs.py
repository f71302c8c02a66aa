"""Questions asked of a picture and of its edit, with the rules between their answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from semlens.core import YES_NO, Atom, Constraint, Edit, Probe, Query, Rule
from semlens.language import Noun, question
from semlens.probes.editing.census import plural


class Asked(NamedTuple):
    text: str
    form: str
    label: str
    wrong: str | None = None

    def query(self, image: str) -> Query:
        choices = YES_NO if self.label in YES_NO else ()
        return Query((image,), self.text, choices, self.label, form=self.form, wrong=self.wrong)


class Pair(NamedTuple):
    """`before` is asked of the original, if its answer is known, and `after` of the edit.

    Equal labels make the two equivalent. Opposite ones cannot both be yes: that the model saw no dog before does not
    oblige it to see one after.
    """

    family: str
    edit: Edit
    before: Asked | None
    after: Asked


def exists(name: Noun, truth: bool) -> Asked:
    return Asked(question(Atom(name)), "Is there A?", YES_NO[not truth])


def exactly(name: Noun, count: int, truth: bool) -> Asked:
    text = f"Is there exactly one {name.text}?" if count == 1 else f"Are there exactly {count} {plural(name)}?"
    return Asked(text, "Are there exactly N A?", YES_NO[not truth])


def how_many(name: Noun, count: int, wrong: int) -> Asked:
    return Asked(f"How many {plural(name)} are there?", "How many A?", str(count), str(wrong))


def is_colour(name: Noun, colour: str, truth: bool) -> Asked:
    return Asked(f"{name.be.title()} the {name.text} {colour}?", "Is the A COLOR?", YES_NO[not truth])


def what_colour(name: Noun, colour: str, wrong: str | None) -> Asked:
    return Asked(f"What color {name.be} the {name.text}?", "What color is the A?", colour, wrong)


def probe_of(image: str, bundles: Sequence[Sequence[Pair]], budget: int) -> Probe | None:
    """Of the bundles that fit, in order. Each is whole or left out, since its yeses offset its noes."""
    pairs: list[Pair] = []
    asked: set[tuple[Edit | None, str]] = set()
    for bundle in bundles:
        wanted = {(p.edit, p.after.text) for p in bundle} | {(None, p.before.text) for p in bundle if p.before}
        if len(asked | wanted) <= budget:
            asked |= wanted
            pairs += bundle
    plain = {pair.before.text: pair.before.query(image) for pair in pairs if pair.before}
    places: dict[tuple[Edit | None, str], int] = {(None, text): index for index, text in enumerate(plain)}
    queries, rules = list(plain.values()), []
    for family, edit, before, after in pairs:
        if (edit, after.text) in places:
            continue
        places[edit, after.text] = target = len(queries)
        queries.append(replace(after.query(image), family=family, edit=edit, parent=before.text if before else None))
        if before and before.label == after.label:
            rules.append(Rule(target, Atom(places[None, before.text])))
        elif before and before.label in YES_NO:
            rules.append(Rule(target, ~Atom(places[None, before.text]), only=False))
    constraint = Constraint(len(queries), tuple(rules))
    return Probe("mutations", f"{image}#mutations", tuple(queries), constraint) if queries else None
