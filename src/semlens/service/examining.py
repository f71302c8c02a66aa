"""POST /examine: probes built round one question, the model's answers, and where they contradict each other."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from string import ascii_uppercase

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from semlens.auditing import examine_photo
from semlens.auditing.rows import Row
from semlens.auditing.wording import about, family_titles
from semlens.core import Atom, Formula
from semlens.formats import Photo, Question
from semlens.formats.listed_options import with_listed_options
from semlens.language import is_yes_no, negate, parse, question, sense
from semlens.models import Answerer
from semlens.probes.subjects import SubjectChooser
from semlens.service.fields import EXAMPLE_IMAGE, Body, Budget, ImageData, Kinds, Seed, Text, example
from semlens.service.forms import UploadRoute, form_schema
from semlens.service.images import as_sample
from semlens.service.kinds import kinds_for
from semlens.service.workshop import Shared

router = APIRouter(route_class=UploadRoute)


class ExamineRequest(Body):
    model_config = example(image=EXAMPLE_IMAGE, question="Is the dog black?")

    image: ImageData
    question: Text | None = Field(None, description="Without it, the probes are about what the model sees.")
    probes: Kinds = Field([])
    questions_per_image: Budget = Field(40, description="About how many questions to ask in all.")
    seed: Seed = 0


class Answered(BaseModel):
    question: str
    edit: str | None = Field(description="How the picture was changed for this question.")
    answer: str | None
    probability: float | None = Field(description="Of yes.")


class Check(Answered):
    """A question whose answer should follow from the answers to its `parts`."""

    probe: str
    title: str = Field(description="The family of the question, in words.")
    parts: list[Answered]
    rule: str = Field(description="How it follows, with A for the first part, B for the second, and so on.")
    implied: str | None = Field(description="The answer that follows; null if the parts leave it open.")
    contradicts: bool | None
    repaired: str | None = Field(description="The answer with repair, which mends not, and, or, and option order.")
    yours: bool = Field(description="Whether it is built on the question of the request.")


class Examination(BaseModel):
    checks: list[Check] = Field(description="Contradictions come first, and of either sort, those on your question.")
    plain: list[Answered] = Field(description="The questions that follow from no others.")
    about: dict[str, str] = Field(description="What each kind among the checks asks.")


@router.post("/examine", openapi_extra=form_schema(ExamineRequest))
async def examine(body: ExamineRequest, request: Request, workshop: Shared) -> Examination:
    """Audit the model on one image, with probes built round a question."""
    return await workshop.run(request, body.image, partial(_examined, body, workshop.model()))


def _examined(body: ExamineRequest, model: Answerer, photo: Photo) -> Examination:
    own = list(_own(body.question)) if body.question else []
    senses = set(map(sense, own))
    others = [text for text in _sighted(model, photo, body.seed) if sense(text) not in senses] if own else []
    questions = tuple(with_listed_options(Question(text)) for text in (*own, *others))
    sample = replace(as_sample(photo), questions=questions)
    kinds = kinds_for(sample, body.probes, asking=True)
    rows = examine_photo(
        sample, model, kinds, questions_per_image=body.questions_per_image, seed=body.seed, repair=True
    )
    by_key = {row.key: row for row in rows}
    derived = {(row.key, str(row.formula)): row for row in rows if row.formula is not None}
    checks = [_check(row, by_key, senses, body.question) for row in derived.values()]
    checks.sort(key=lambda check: (not check.contradicts, not check.yours, len(check.parts)))
    plain = {row.key: _answered(row) for row in rows if row.formula is None}
    return Examination(checks=checks, plain=list(plain.values()), about={c.probe: about(c.probe) for c in checks})


def _own(typed: str) -> Iterator[str]:
    """The question, its opposite, and its parts, which the generators compose anew."""
    related = [negate(typed), *parse(typed).atoms()] if is_yes_no(typed) else []
    return filter(None, dict.fromkeys([typed, *related]))


def _sighted(model: Answerer, photo: Photo, seed: int) -> list[str]:
    """Questions about one thing that the model sees, and one that it does not."""
    subjects = SubjectChooser(()).choose(None, model.look(photo.picture), 1, 2, random.Random(seed), Counter())
    return [question(Atom(subject.noun)) for subject in subjects]


def _answered(row: Row) -> Answered:
    return Answered.model_validate(row, from_attributes=True)


def _check(row: Row, by_key: Mapping[str, Row], own: set[str], typed: str | None) -> Check:
    formula = Formula.from_json(row.formula)
    keys = formula.atoms()
    parts = [_answered(by_key[key]) for key in keys]
    title = family_titles(row.probe).get(row.family, (row.family,))[0]
    if row.family == "given" and row.question != typed:
        title = "Your question, negated"
    return Check(
        **dict(_answered(row)),
        probe=row.probe,
        title=title,
        parts=parts,
        rule=formula.substitute(lambda key: ascii_uppercase[keys.index(key) % 26]).bracketed(),
        implied=row.implied,
        contradicts=row.contradicts,
        repaired=row.repaired.answer if row.repaired else None,
        yours=any(sense(asked.question) in own for asked in (_answered(row), *parts)),
    )
