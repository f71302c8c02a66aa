"""Logic probes whose words say nothing of their answers, for export.

Each is about what this image shows and a partner lacks, and the reverse. A coin makes each form yes or no.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import permutations

from semlens.core import YES_NO, Atom, Constraint, Formula, Probe, Query, Rule
from semlens.knowledge import related
from semlens.language import Noun, question
from semlens.language.nouns import Number
from semlens.probes.context import Context
from semlens.probes.forms import FORMS, Form, filled

# The budget is shared as if this many partners differed from the image, which is usual.
_SHARES = 3


@dataclass(frozen=True, eq=False)
class _Filled:
    form: Form
    formula: Formula[int]
    label: str


def exchanged_probes(context: Context) -> list[Probe]:
    probes, room = [], context.budget
    for present, absent in _subjects(context):
        if room < 2:
            break
        if room < 2 * (len(present) + len(absent)):
            present, absent = present[:1], absent[:1]
        count = min(room - len(present) - len(absent), -(-context.budget // _SHARES))
        probes.append(_probe(context, present, absent, count))
        room -= len(probes[-1].queries)
    if not probes:
        context.declined["no other labelled image surely differs from it both ways"] += 1
    return probes


def _subjects(context: Context) -> Iterator[tuple[list[Noun], list[Noun]]]:
    own, rng = context.evidence, context.rng
    if not context.has_partners:
        lacking = list(context.plausibly_absent())
        pairs = [(list(own.shows), lacking[start : start + 2]) for start in range(0, len(lacking), 2)]
    else:
        pairs = list(map(own.against, context.partners))
    pairs = [(present, absent) for present, absent in pairs if present and absent]
    for turn, (present, absent) in enumerate(pairs):
        # "A or B" is false only of two absent things, so a lone one borrows a second from the last partner.
        yield _two(present, (), rng), _two(absent, pairs[turn - 1][1], rng)


def _two(names: list[Noun], spare: Sequence[Noun], rng: random.Random) -> list[Noun]:
    first, *others = rng.sample(names, len(names)) if len(names) > 1 else names
    return [first, *[name for name in (*others, *spare) if not related(first, name)][:1]]


def _probe(context: Context, present: list[Noun], absent: list[Noun], count: int) -> Probe:
    images, names, rng = (context.image,), [*present, *absent], context.rng
    queries = [
        Query(images, question(Atom(name)), label="yes" if index < len(present) else "no")
        for index, name in enumerate(names)
    ]
    table, rules = _fillings(len(present), len(absent)), []
    texts, grammar = [name.text for name in names], tuple([(name.number, name.article) for name in names])
    for sides in rng.sample(table, min(count, len(table))):
        drawn = rng.choice(sides[rng.getrandbits(1)])
        text = _template(drawn, grammar, context.wording).format(*texts)
        rules.append(Rule(len(queries), drawn.formula))
        queries.append(Query(images, text, YES_NO, drawn.label, drawn.form.family, drawn.form.name))
    return Probe("logic", f"{context.image}#logic", tuple(queries), Constraint(len(queries), tuple(rules)))


@lru_cache(maxsize=1 << 15)
def _template(drawn: _Filled, grammar: tuple[tuple[Number, str], ...], wording: str) -> str:
    """The question with a numbered field for each noun. Only a noun's number and article affect the rest."""
    fields = [Noun(str(index), f"{{{index}}}", *words) for index, words in enumerate(grammar)]
    return question(drawn.formula.substitute(fields.__getitem__), wording)


@cache
def _fillings(present: int, absent: int) -> list[tuple[list[_Filled], list[_Filled]]]:
    """For each form that these subjects can make both false and true, the ways to do either."""
    truths, table = [True] * present + [False] * absent, []
    for form in FORMS:
        sides: tuple[list[_Filled], list[_Filled]] = [], []
        for filling in permutations(range(len(truths)), len(form.slots)):
            if (truth := form.answer(filling, truths)) is not None:
                sides[truth].append(_Filled(form, filled(form, filling)[0], "yes" if truth else "no"))
        if all(sides):
            table.append(sides)
    return table
