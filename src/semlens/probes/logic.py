"""Logic probes: "Is there a dog?" composed under not, and, or, after VQA-LOL (Gokhale et al., ECCV 2020)."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from semlens.core import And, Atom, Constraint, Formula, Or, Probe, Query, Rule, yes_or_no
from semlens.language import question
from semlens.probes.context import Context
from semlens.probes.subjects import Subject


@dataclass(frozen=True)
class Form:
    """A formula over named slots. It is asked together with `twin`, which means the same."""

    family: str
    formula: Formula[str]
    twin: "Form | None" = None

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return self.formula.atoms()

    @cached_property
    def name(self) -> str:
        return str(self.formula)


# Any subject can fill A, B or C. VQA-Supplement's object must be present, and its antonym absent.
A, B, C, OBJECT, ABSENT = map(Atom, ("A", "B", "C", "object", "absent object"))
_MUST_BE = {OBJECT.key: True, ABSENT.key: False}

_COMPOSE = [Form("not", ~A), Form("not", ~B)] + [
    Form(kind.word, kind((left, right))) for left in (A, ~A) for right in (B, ~B) for kind in (And, Or)
]
_SUPPLEMENT = [
    Form(other.key.replace(" ", "_"), kind(operands))
    for other in (OBJECT, ABSENT)
    for operands in ((A, other), (~A, other), (A, ~other))
    for kind in (And, Or)
]
_EQUIVALENT = [
    Form("de_morgan", ~(A & B), Form("or", ~A | ~B)),
    Form("de_morgan", ~(A | B), Form("and", ~A & ~B)),
    Form("order", B & A, Form("and", A & B)),
    Form("order", B | A, Form("or", A | B)),
]
_TRIPLES = [
    Form("three_operands", formula)
    for formula in (
        *(kind(operands) for operands in ((A, B, C), (A, B, ~C), (A, ~B, ~C)) for kind in (And, Or)),
        (A & B) | C,
        (A | B) & C,
    )
]
FORMS = (*_COMPOSE, *_SUPPLEMENT, *_EQUIVALENT, *_TRIPLES)


def generate(context: Context) -> list[Probe]:
    # Two subjects allow 24 distinct questions, three about 100, and each further one about 100 more at least.
    pairs, least = (1, 2) if context.budget < 16 else (3, 3 + context.budget // 100)
    subjects = context.chooser.choose(context.scene, context.view, pairs, least, context.rng, context.declined)
    subjects = context.rng.sample(subjects, min(len(subjects), context.budget - 1))
    return [logic_probe(context.image, subjects, context.budget, context.rng, context.wording)]


def logic_probe(
    image: str, subjects: Sequence[Subject], budget: int, rng: random.Random, wording: str = "clear"
) -> Probe:
    """A plain question on each subject, then compositions, up to `budget` distinct questions in all.

    Forms are taken in rounds. Each gets the operands that make its answer the rarer one so far under its
    connective, so neither a constant answer nor "no to and, yes to or" scores much above a half. A form that
    would tip the balance further waits, for as long as any other can be asked.
    """
    draft = _Draft(image, subjects, wording)
    fillings = {size: list(permutations(range(len(subjects)), size)) for size in (1, 2, 3)}
    waiting = list(FORMS)
    while len(draft.queries) < budget and draft.slack <= 2 * budget:
        rng.shuffle(waiting)
        left = [form for form in waiting if not draft.add(form, fillings[len(form.slots)], budget, rng)]
        if len(left) == len(FORMS):
            draft.slack *= 2
        waiting = left if 0 < len(left) < len(waiting) else list(FORMS)
    constraint = Constraint(len(draft.queries), tuple(draft.rules))
    return Probe("logic", f"{image}#logic", tuple(draft.queries), constraint)


class _Draft:
    def __init__(self, image: str, subjects: Sequence[Subject], wording: str) -> None:
        self._image, self._wording = image, wording
        self._nouns = [subject.noun for subject in subjects]
        self._present = [subject.present for subject in subjects]
        self._labels = [subject.present if subject.labelled else None for subject in subjects]
        self._asked: dict[Formula[int], int] = {}
        self._surplus_of_yes: Counter[type] = Counter()
        self.slack = 2
        self.queries: list[Query] = []
        self.rules: list[Rule] = []
        for index in range(len(subjects)):
            self._append(Atom(index), "plain", "A")

    def add(self, form: Form, fillings: list[tuple[int, ...]], budget: int, rng: random.Random) -> bool:
        """Ask one new question of this form. False if there is none left, or no room or slack for it."""
        room = budget - len(self.queries)
        surplus = self._surplus_of_yes[type(form.formula)]
        wanted = surplus < 0 if surplus else rng.random() < 0.5
        choice = None
        for filling in rng.sample(fillings, len(fillings)) if room else ():
            slots = dict(zip(form.slots, filling, strict=True))
            if any(self._present[index] != _MUST_BE[slot] for slot, index in slots.items() if slot in _MUST_BE):
                continue
            formula = form.formula.substitute(slots.__getitem__)
            if formula in self._asked:
                continue
            twin = form.twin and form.twin.formula.substitute(slots.__getitem__)
            if twin is None or twin in self._asked or room > 1:
                if formula.evaluate(self._present.__getitem__) == wanted:
                    choice = formula, twin
                    break
                if abs(surplus) < self.slack:
                    choice = formula, twin
        if choice is None:
            return False
        formula, twin = choice
        if form.twin and twin and twin not in self._asked:
            self._compose(twin, form.twin)
        self._compose(formula, form)
        if twin:
            self.rules.append(Rule(self._asked[formula], Atom(self._asked[twin])))
        return True

    def _compose(self, formula: Formula[int], form: Form) -> None:
        self._surplus_of_yes[type(formula)] += 1 if formula.evaluate(self._present.__getitem__) else -1
        self.rules.append(Rule(len(self.queries), formula))
        self._append(formula, form.family, form.name)

    def _append(self, formula: Formula[int], family: str, form: str) -> None:
        self._asked[formula] = len(self.queries)
        text = question(formula.substitute(self._nouns.__getitem__), self._wording)
        label = yes_or_no(formula.evaluate(self._labels.__getitem__))
        self.queries.append(Query((self._image,), text, label=label, family=family, form=form))
