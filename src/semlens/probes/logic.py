"""Logic probes: plain yes/no questions composed under not, and, or."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from string import ascii_uppercase

from semlens.core import YES_NO, Atom, Constraint, Formula, Probe, Query, Rule, yes_or_no
from semlens.formats import Sample
from semlens.language import compose, parse, question, sense
from semlens.probes.context import Context
from semlens.probes.drafting import composed_probe
from semlens.probes.exchanges import exchanged_probes
from semlens.probes.forms import CLAUSE_FORMS, FORMS
from semlens.probes.given import choices, given_query
from semlens.probes.subjects import Subject

# Of an image's own questions, at most this many are composed, and each is given about `_SHARE` of the budget.
_MOST_COMPOSED = 10
_SHARE = 6

ABOUT = (
    'The model is asked plain questions ("Is there a dog?"), then the same ones under not, and, or. Its plain answers '
    "settle what the composed answers must be, whatever the picture shows."
)
NEEDS = "labelled objects, or yes/no questions with answers"
FAMILIES = {
    "not": ("Negation", "not A"),
    "and": ("And", "A and B, either perhaps negated"),
    "or": ("Or", "A or B, either perhaps negated"),
    "object": ("With a present object", "the second part is in the picture"),
    "absent_object": ("With an absent object", "the second part is plausible, but not there"),
    "de_morgan": ("De Morgan", "not both, neither"),
    "order": ("Swapped operands", "B and A, B or A"),
    "three_operands": ("Three operands", "A and B and C, (A or B) and C, ..."),
    "given": ("Composed by you", "your question, against its parts"),
}


def suits(sample: Sample, asking: bool) -> bool:
    if asking or not sample.questions:
        return asking or sample.scene is not None
    return any(given.answers and choices(given) == YES_NO for given in sample.questions)


def generate(context: Context) -> list[Probe]:
    if context.questions:
        return _on_given_questions(context)
    if context.view is None:
        return exchanged_probes(context)
    # Two subjects allow 24 distinct questions, three about 100, and each further one about 100 more at least.
    pairs, least = (1, 2) if context.budget < 16 else (3, 3 + context.budget // 100)
    subjects = context.chooser.choose(context.scene, context.view, pairs, least, context.rng, context.declined)
    subjects = context.rng.sample(subjects, min(len(subjects), context.budget - 1))
    return [logic_probe(context.image, subjects, context.budget, context.rng, context.wording)]


def logic_probe(
    image: str, subjects: Sequence[Subject], budget: int, rng: random.Random, wording: str = "clear"
) -> Probe:
    """Whether each subject is there, then compositions, up to `budget` distinct questions in all."""

    @cache
    def word(formula: Formula[int]) -> str:
        return question(formula.substitute(lambda index: subjects[index].noun), wording)

    plain = [
        Query((image,), word(Atom(index)), label=yes_or_no(subject.present) if subject.labelled else None)
        for index, subject in enumerate(subjects)
    ]
    return composed_probe(plain, [subject.present for subject in subjects], FORMS, word, budget, rng)


def _on_given_questions(context: Context) -> list[Probe]:
    probes: list[Probe] = []
    usable: dict[str, Query] = {}
    for number, given in enumerate(context.questions, 1):
        if choices(given) != YES_NO:
            continue
        query = given_query(context.image, given)
        if not isinstance(formula := parse(query.text), Atom):
            probes.append(_taken_apart(query, formula, f"{context.image}#logic-{number}"))
        elif compose(~formula, context.wording) is None:
            context.declined["question not understood"] += 1
        elif query.label or context.view:
            usable.setdefault(sense(query.text), query)
    plain = context.rng.sample(list(usable.values()), len(usable))
    plain.sort(key=lambda query: query.label is None)
    del plain[max(3, min(context.budget // _SHARE, _MOST_COMPOSED)) :]
    if not plain:
        return probes

    @cache
    def word(formula: Formula[int]) -> str | None:
        return compose(formula.substitute(lambda index: plain[index].text), context.wording)

    said = [answer.yes for answer in context.view.ask([query.text for query in plain])] if context.view else []
    truths = [query.label == "yes" if query.label else bool(said[index]) for index, query in enumerate(plain)]
    return [composed_probe(plain, truths, CLAUSE_FORMS, word, len(plain) + context.budget, context.rng), *probes]


def _taken_apart(query: Query, formula: Formula[str], group: str) -> Probe:
    """A question that the user composed, after its parts."""
    parts = formula.atoms()
    rule = Rule(len(parts), formula.substitute(parts.index))
    form = str(rule.formula.substitute(lambda index: ascii_uppercase[index % 26]))
    queries = (*(Query(query.images, part) for part in parts), replace(query, family="given", form=form))
    return Probe("logic", group, queries, Constraint(len(queries), (rule,)))
