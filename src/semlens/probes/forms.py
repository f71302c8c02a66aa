"""The shapes in which plain questions are composed, after VQA-LOL (Gokhale et al., ECCV 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

from semlens.core import And, Atom, Formula, Or


@dataclass(frozen=True, eq=False)
class Form:
    """A formula over named slots. It is asked together with `twin`, which means the same."""

    family: str
    formula: Formula[str]
    twin: Form | None = None

    @cached_property
    def slots(self) -> tuple[str, ...]:
        return self.formula.atoms()

    @cached_property
    def name(self) -> str:
        return str(self.formula)

    def answer(self, filling: tuple[int, ...], truths: Sequence[bool]) -> bool | None:
        """With the subjects at these indexes in its slots. None if one of them may not fill its slot."""
        return self._answers.get(tuple([truths[index] for index in filling]))

    @cached_property
    def _answers(self) -> dict[tuple[bool, ...], bool | None]:
        allowed = ([_MUST_BE[slot]] if slot in _MUST_BE else [False, True] for slot in self.slots)
        return {
            truths: self.formula.evaluate(dict(zip(self.slots, truths, strict=True)).get)
            for truths in product(*allowed)
        }


@cache
def filled(form: Form, filling: tuple[int, ...]) -> tuple[Formula[int], Formula[int] | None]:
    """The form and its twin, over the subjects at these indexes."""
    place = dict(zip(form.slots, filling, strict=True)).__getitem__
    return form.formula.substitute(place), form.twin.formula.substitute(place) if form.twin else None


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
# "Not both" and "neither" bracket nouns, and nothing brackets whole clauses as clearly.
CLAUSE_FORMS = (*_COMPOSE, *(form for form in _EQUIVALENT if form.family == "order"), *_TRIPLES)
