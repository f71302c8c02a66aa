"""The rows of `answers.jsonl`: one for each question, with all that is needed to recompute the figures."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from semlens.core import Probe, yes_or_no
from semlens.models import Answer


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

    @property
    def contradicts(self) -> bool | None:
        """None where the row has no answer, or the plain answers leave it open."""
        return None if self.answer is None or self.implied is None else self.answer != self.implied


def judge(probe: Probe, answers: Sequence[Answer], digest: str) -> list[Row]:
    """Measure the answers to a probe against its constraint."""
    rows = [
        Row(query.images[0], probe.kind, probe.group, query.text, "plain", yes_or_no(answer.yes),
            answer.probability, query.label, query.family, query.form, mass=answer.mass, text=answer.text,
            image_digest=digest[:16])
        for query, answer in zip(probe.queries, answers, strict=True)
    ]  # fmt: skip
    constraint = probe.constraint
    implied = constraint.implied([answer.yes for answer in answers])
    violations = constraint.violation(np.array([answer.probability for answer in answers], dtype=float))
    for rule, value, violation in zip(constraint.rules, implied, violations.tolist(), strict=True):
        row = rows[rule.target]
        formula = rule.formula.substitute(lambda index: rows[index].question).to_json()
        if row.role == "composed":
            row.same_as = formula
        else:
            row.role, row.formula, row.implied = "composed", formula, yes_or_no(value)
            row.violation = None if math.isnan(violation) else round(violation, 6)
    return rows
