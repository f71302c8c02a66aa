"""Option probes: a multiple-choice question has the same answer in any order, after MMBench's CircularEval."""

import re
from dataclasses import replace

from semlens.core import YES_NO, Atom, Constraint, Probe, Rule
from semlens.formats import Sample
from semlens.models import OpenQuestion
from semlens.probes.context import Context
from semlens.probes.given import choices, given_query

_ORDERS = 4
# "None of the above" keeps its meaning only at the end. "Both A and B" keeps it only in the order given.
_STAYS_LAST = re.compile(
    r"\b(?:all|none|both|neither|either|any) (?:of )?(?:the )?(?:\w+ )?(?:above|these|options)\b", re.I
)
_NAMES_OTHERS = re.compile(
    r"\b(?i:both|either|neither|only|options?) \(?[A-H]\b|\b[A-H]\)?(?:,| and| or| nor| &) \(?[A-H]\b"
)
_LISTS_OPTIONS = re.compile(r"(?:^|\s)\(?A[.):] .*\s\(?B[.):] ", re.S)

ABOUT = "A multiple-choice question is asked with its options in several orders, and the first answer settles the rest."
NEEDS = "multiple-choice questions"
FAMILIES = {"rotated": ("Options rotated", "the same options in another order")}


def suits(sample: Sample, asking: bool) -> bool:
    return any(question.options and choices(question) != YES_NO for question in sample.questions)


def generate(context: Context) -> list[Probe]:
    probes, budget = [], context.budget
    for number, question in enumerate(context.questions, 1):
        options = choices(question)
        if options in (YES_NO, ()):
            continue
        moving = options[: next((i for i, option in enumerate(options) if _STAYS_LAST.search(option)), None)]
        fixed = options[len(moving) :]
        tied = any(map(_NAMES_OTHERS.search, options)) or not all(map(_STAYS_LAST.search, fixed))
        if tied or len(moving) < 2 or _LISTS_OPTIONS.search(question.text):
            context.declined["options depend on their order"] += 1
            continue
        orders = min(len(moving), _ORDERS, budget + 1)
        shifts = [len(moving) * turn // orders for turn in range(1, orders)]
        budget -= len(shifts)
        queries = [first := given_query(context.image, question)]
        for shift in shifts:
            order = (*moving[shift:], *moving[:shift], *fixed)
            text = str(OpenQuestion(question.text, order))
            queries.append(replace(first, text=text, choices=order, family="rotated", form=f"by {shift}", source=None))
        constraint = Constraint(len(queries), tuple(Rule(index, Atom(0)) for index in range(1, len(queries))))
        probes.append(Probe("options", f"{context.image}#options-{number}", tuple(queries), constraint))
    return probes
