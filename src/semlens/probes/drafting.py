"""Composing plain questions so that the answers come out balanced."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import permutations

from semlens.core import Atom, Constraint, Formula, Probe, Query, Rule, yes_or_no
from semlens.probes.forms import Form, filled

# The question for a formula over the plain ones, or None where it has no clear wording.
Wording = Callable[[Formula[int]], str | None]


def composed_probe(
    plain: Sequence[Query],
    truths: Sequence[bool],
    forms: Sequence[Form],
    word: Wording,
    budget: int,
    rng: random.Random,
) -> Probe:
    """The plain queries, then compositions of them, up to `budget` distinct questions in all.

    `truths` are the plain answers, by label or else by the model. Forms are taken in rounds. Each gets the operands
    that make its answer the rarer one so far under its connective, so neither a constant answer nor "no to and,
    yes to or" scores much above a half. A form that would tip the balance further waits, for as long as any other
    can be asked.
    """
    draft = _Draft(plain, truths, word)
    fillings = {size: list(permutations(range(len(plain)), size)) for size in (1, 2, 3)}
    waiting = list(forms)
    while len(draft.queries) < budget and draft.slack <= 2 * budget:
        rng.shuffle(waiting)
        left = [form for form in waiting if not draft.add(form, fillings[len(form.slots)], budget, rng)]
        if len(left) == len(forms):
            draft.slack *= 2
        waiting = left if 0 < len(left) < len(waiting) else list(forms)
    constraint = Constraint(len(draft.queries), tuple(draft.rules))
    return Probe("logic", f"{plain[0].images[0]}#logic", tuple(draft.queries), constraint)


class _Draft:
    def __init__(self, plain: Sequence[Query], truths: Sequence[bool], word: Wording) -> None:
        self._truths, self._word = truths, word
        self._labels = [None if query.label is None else query.label == "yes" for query in plain]
        self._asked: dict[Formula[int], int] = {Atom(index): index for index in range(len(plain))}
        self._surplus_of_yes: Counter[type] = Counter()
        self.slack = 2
        self.queries = list(plain)
        self.rules: list[Rule] = []

    def add(self, form: Form, fillings: list[tuple[int, ...]], budget: int, rng: random.Random) -> bool:
        """Ask one new question of this form. False if there is none left, or no room or slack for it."""
        room = budget - len(self.queries)
        surplus = self._surplus_of_yes[type(form.formula)]
        wanted = surplus < 0 if surplus else rng.random() < 0.5
        drawn = rng.sample(fillings, len(fillings)) if room else []
        choice = self._first(form, drawn, wanted, room)
        if choice is None and abs(surplus) < self.slack:
            choice = self._first(form, drawn[::-1], not wanted, room)
        if choice is None:
            return False
        formula, twin = filled(form, choice)
        if form.twin and twin and twin not in self._asked:
            self._compose(twin, form.twin)
        self._compose(formula, form)
        if twin:
            self.rules.append(Rule(self._asked[formula], Atom(self._asked[twin])))
        return True

    def _first(self, form: Form, fillings: list[tuple[int, ...]], answer: bool, room: int) -> tuple[int, ...] | None:
        """The first filling that gives this answer, and a new question that can be worded."""
        for filling in fillings:
            if form.answer(filling, self._truths) == answer:
                formula, twin = filled(form, filling)
                if formula in self._asked or (twin and room < 2 and twin not in self._asked):
                    continue
                if self._word(formula) and (twin is None or self._word(twin)):
                    return filling
        return None

    def _compose(self, formula: Formula[int], form: Form) -> None:
        self._surplus_of_yes[type(formula)] += 1 if formula.evaluate(self._truths.__getitem__) else -1
        self.rules.append(Rule(len(self.queries), formula))
        self._asked[formula] = len(self.queries)
        label = yes_or_no(formula.evaluate(self._labels.__getitem__))
        text = self._word(formula) or ""
        self.queries.append(Query(self.queries[0].images, text, label=label, family=form.family, form=form.name))
