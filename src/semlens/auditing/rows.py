"""The rows of `answers.jsonl`: one for each question, with all that is needed to recompute the figures."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

import msgspec
import numpy as np

from semlens.core import YES_NO, YES_OR_NO, Atom, Edit, Formula, Probe, Query, yes_or_no
from semlens.formats import Question
from semlens.models import Answer, OpenQuestion, excerpt, read_words, score
from semlens.probes import references


class Given(msgspec.Struct, gc=False):
    """What the user's file says about a question of theirs."""

    id: str | None
    answers: tuple[str, ...]
    types: dict[str, str]


class Outcome(msgspec.Struct, gc=False):
    """Another answer to a row's question: the repaired one, or the model's when asked again."""

    answer: str | None
    probability: float | None
    score: float | None = None


class Row(msgspec.Struct, gc=False):
    """docs/run-folder.md describes each field."""

    image: str
    probe: str
    group: str
    question: str
    role: str
    answer: str | None
    probability: float | None
    label: str | None
    family: str
    form: str
    formula: Any = None
    implied: str | None = None
    violation: float | None = None
    same_as: str | None = None
    mass: float | None = None
    text: str | None = None
    image_digest: str = ""
    kind: str = YES_OR_NO
    given: Given | None = None
    score: float | None = None
    repaired: Outcome | None = None
    repeat: Outcome | None = None
    repeat_sampled: bool = False
    edit: str | None = None
    only: str | None = None

    @property
    def key(self) -> str:
        return keyed(self.question, self.edit)

    @property
    def contradicts(self) -> bool | None:
        """None where the row has no answer, or the plain answers leave it open."""
        return None if self.answer is None or self.implied is None else self.answer != self.implied

    @property
    def unsteady(self) -> bool:
        return self.repeat is not None and self.repeat.answer != self.answer


class Said(NamedTuple):
    """A model's answer to any kind of query."""

    answer: str | None
    probability: float | None = None
    mass: float | None = None
    text: str | None = None


class Speaker(Protocol):
    def ask(self, questions: Sequence[str], /) -> list[Answer]: ...

    def reply(self, questions: Sequence[OpenQuestion], /) -> list[str | None]: ...


def keyed(question: str, edit: str | None) -> str:
    """How a formula names a row of its group."""
    return question if edit is None else f"[{edit}] {question}"


def put(speaker: Callable[[Edit | None], Speaker], queries: Sequence[Query]) -> list[Said]:
    """Ask each query of the speaker that sees its picture, whether edited or not."""
    edits = dict.fromkeys(query.edit for query in queries)
    said = {edit: iter(_put(speaker(edit), [query for query in queries if query.edit == edit])) for edit in edits}
    return [next(said[query.edit]) for query in queries]


def _put(speaker: Speaker, queries: Sequence[Query]) -> list[Said]:
    """The yes/no queries go in one call, and the others in another."""
    polar = iter(speaker.ask([query.text for query in queries if query.choices == YES_NO]))
    others = [OpenQuestion.read(query.text, query.choices) for query in queries if query.choices != YES_NO]
    worded = iter(zip(others, speaker.reply(others), strict=True))
    said = []
    for query in queries:
        if query.choices == YES_NO:
            answer = next(polar)
            said.append(Said(yes_or_no(answer.yes), answer.probability, answer.mass, answer.text))
        else:
            question, text = next(worded)
            said.append(Said(read_words(question, text), text=text and excerpt(text)))
    return said


def outcome(query: Query, said: Said) -> Outcome:
    return Outcome(said.answer, said.probability, _score(query, said))


def judge(probe: Probe, answers: Sequence[Said], digest: str) -> list[Row]:
    """Measure the answers to a probe against its constraint."""
    rows = [
        Row(query.images[0], probe.kind, probe.group, query.text, "plain", said.answer, said.probability, query.label,
            query.family, query.form, mass=said.mass, text=said.text, image_digest=digest[:16], kind=query.kind,
            given=_given(query), score=_score(query, said), edit=query.edit.name if query.edit else None)
        for query, said in zip(probe.queries, answers, strict=True)
    ]  # fmt: skip
    constraint = probe.constraint
    violations = constraint.violation(np.array([said.probability for said in answers], dtype=float))
    for rule, violation in zip(constraint.rules, violations.tolist(), strict=True):
        row = rows[rule.target]
        formula = rule.formula.substitute(lambda index: rows[index].key).to_json()
        if row.role == "composed":
            row.same_as = formula
        else:
            row.role, row.formula, row.only = "composed", formula, yes_or_no(rule.only)
            row.implied = implied(rule.formula, row.only, lambda i: rows[i].answer)
            row.violation = None if math.isnan(violation) else round(violation, 6)
    return rows


def implied[K: Hashable](formula: Formula[K], only: str | None, answer: Callable[[K], str | None]) -> str | None:
    """The answer that follows from others. A bare atom passes on any answer, such as an option."""
    if isinstance(formula, Atom):
        value = answer(formula.key)
    else:
        value = yes_or_no(formula.evaluate(lambda key: None if (said := answer(key)) is None else said == "yes"))
    return value if only in (None, value) else None


def _given(query: Query) -> Given | None:
    source = query.source
    return Given(source.id, source.answers, dict(source.types)) if isinstance(source, Question) else None


def _score(query: Query, said: Said) -> float | None:
    expected = references(query.source) if isinstance(query.source, Question) else None
    return round(score(said.answer, expected), 6) if expected else None
