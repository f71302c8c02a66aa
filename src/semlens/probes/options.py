"""Option probes: a multiple-choice question has the same answer in any order, after MMBench's CircularEval."""

from dataclasses import replace

from semlens.core import YES_NO, Atom, Constraint, Probe, Rule
from semlens.formats import Sample
from semlens.models import OpenQuestion
from semlens.models.orders import rotations
from semlens.probes.context import Context
from semlens.probes.given import choices, given_query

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
        if not (orders := rotations(OpenQuestion(question.text, options), budget + 1)):
            context.declined["options depend on their order"] += 1
            continue
        del orders[0]
        budget -= len(orders)
        queries = [first := given_query(context.image, question)]
        for shift, asked in orders.items():
            form = f"by {shift}"
            queries.append(
                replace(first, text=str(asked), choices=asked.options, family="rotated", form=form, source=None)
            )
        constraint = Constraint(len(queries), tuple(Rule(index, Atom(0)) for index in range(1, len(queries))))
        probes.append(Probe("options", f"{context.image}#options-{number}", tuple(queries), constraint))
    return probes
