"""Answering the user's questions by their parts, and saying why."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from PIL.Image import Image

from semlens.core import Atom, ImageError, InputError, yes_or_no
from semlens.core.frechet import bounds_in
from semlens.formats.batches import checked_question, read_batch
from semlens.formats.cells import reading
from semlens.formats.choices import as_slots
from semlens.formats.dataset import Question
from semlens.formats.images import Picture, as_picture
from semlens.formats.listing import checked
from semlens.formats.merging import MOST_PICTURES, merged
from semlens.language import is_yes_no
from semlens.models import Answer, Model, OpenQuestion, excerpt, read_words
from semlens.reasoning.choosing import scored
from semlens.reasoning.ensembling import Mixed, load_answerer
from semlens.reasoning.repair import ConsistentView, Reasoned, consistent
from semlens.runtime import prefetched

if TYPE_CHECKING:
    from semlens.knowledge.sources import Sources

type Pictures = Picture | list[Picture] | tuple[Picture, ...]


@overload
def ask(image: Pictures, question: str, model: Model, **settings: Any) -> dict[str, Any]: ...
@overload
def ask(image: Pictures, question: list[str], model: Model, **settings: Any) -> list[dict[str, Any]]: ...
def ask(
    image: Pictures,
    question: str | list[str],
    model: Model,
    *,
    passage: str = "",
    choices: str | Sequence[str] = (),
    **settings: Any,
) -> Any:
    """Answer a question, or a list of questions, about an image file or a PIL image, or a list of them.

    A result has `answer`, `probability`, `parts` and an `explanation`. Load the model once with `load_model`
    to ask about many images. With `ensemble`, each part is also asked in its rewrites, and lists those `versions`.
    With `explain`, an open question's `candidates` are weighed by `evidence`, for which `knowledge`, a `detector` and
    a `describer` may be given. A `passage` is read before the question, and `choices` are scored. Other settings are
    those of `load_model`.

        semlens.ask("photo.jpg", "Is the dog brown and not asleep?", model)["answer"]
    """
    texts = [checked_question(text) for text in ([question] if isinstance(question, str) else question)]
    with reading("--choices"):
        slots, passage = as_slots(choices if isinstance(choices, str) else list(choices)), passage.strip()
    options, lead = tuple(filter(None, slots)), f"{passage}\n" * bool(passage)
    questions = [checked(Question(lead + text, options=options, passage=passage), "QUESTION") for text in texts]
    _check_choices(options, "--choices")
    picture, asker = _joined(image), _Asker(model, **settings)
    results = asker.answered(*asker.look(picture), questions)
    return results[0] if isinstance(question, str) else results


def ask_batch(file: str | os.PathLike[str], model: Model, **settings: Any) -> Iterator[dict[str, Any]]:
    """A result for each line `{image, question}` of a file, in order. One whose image is damaged has an `error`.

    A line may also have a `passage`, `choices` and several images, or be a record of VLQA.
    The questions about an image are asked together, wherever they stand in the file. `settings` are those of `ask`.
    """
    items = read_batch(Path(file))
    by_image: defaultdict[tuple[Path, ...], list[int]] = defaultdict(list)
    for index, item in enumerate(items):
        place = f"{file}, record {index + 1}"
        _check_choices(item.question.options, place)
        if len(item.paths) > MOST_PICTURES:
            raise InputError(f"{place} has {len(item.paths)} images. Give a question at most {MOST_PICTURES}.")
        by_image[item.paths].append(index)
    asker = _Asker(model, **settings)
    results: dict[int, dict[str, Any]] = {}
    printed = 0
    with closing(prefetched(asker.look, by_image)) as views:
        for path, view in views:
            questions = [items[index].question for index in by_image[path]]
            try:
                found = asker.answered(*view.result(), questions)
            except ImageError as error:
                found = [_result(own.text, None, str(error)) | {"error": str(error)} for own in questions]
            results.update(zip(by_image[path], found, strict=True))
            while printed in results:
                yield {"id": items[printed].id, "image": items[printed].image, **results.pop(printed)}
                printed += 1


class _Asker:
    def __init__(
        self,
        model: Model,
        *,
        ensemble: bool = False,
        explain: bool = False,
        describer: Model | None = None,
        detector: str | None = None,
        knowledge: Sources = None,
        **model_options: Any,
    ) -> None:
        self._explainer = None
        if explain:
            from semlens.reasoning.explaining.running import Explainer

            self._explainer = Explainer(knowledge, describer, detector, model_options.get("device", "auto"))
        elif describer or detector or knowledge:
            raise InputError("--describer, --detector and --knowledge have an effect only with --explain. Add it.")
        self._model = consistent(load_answerer(model, ensemble, **model_options))

    def look(self, image: Pictures) -> tuple[Image, ConsistentView]:
        return (picture := _joined(image)), self._model.look(picture)

    def answered(self, picture: Image, view: ConsistentView, questions: Sequence[Question]) -> list[dict[str, Any]]:
        bare = iter(self._bare(picture, view, [own.text for own in questions if not (own.options or own.passage)]))
        return [_read(view, own) if own.options or own.passage else next(bare) for own in questions]

    def _bare(self, picture: Image, view: ConsistentView, questions: Sequence[str]) -> list[dict[str, Any]]:
        polar = [question for question in questions if is_yes_no(question)]
        results = {question: _explained(question, r) for question, r in zip(polar, view.reason(polar), strict=True)}
        others = [question for question in dict.fromkeys(questions) if question not in results]
        if self._explainer:
            for case in self._explainer.cases(picture, view, others):
                results[case.question] = _result(case.question, None, "") | self._explainer.answer(case)
        else:
            for other, text in zip(others, view.reply(list(map(OpenQuestion, others))), strict=True):
                why = "This is not a yes/no question, so the model answered it as it stands."
                results[other] = _result(other, read_words(OpenQuestion(other), text), why) | {
                    "text": text and excerpt(text)
                }
        return [dict(results[question]) for question in questions]


def _check_choices(options: tuple[str, ...], place: str) -> None:
    for option, count in Counter(options).items():
        if count > 1:
            raise InputError(f"{place}: the choice {option!r:.80} is repeated. Give each once.")


def _joined(image: Pictures) -> Image:
    return merged(list(map(as_picture, image if isinstance(image, list | tuple) else [image])))


def _read(view: ConsistentView, question: Question) -> dict[str, Any]:
    """A question with a passage or with choices is not taken apart."""
    text, alone = question.text, question.without_passage
    if question.options:
        shares, reply = scored(view, OpenQuestion(text, question.options))
        lines = [f"{share:.2f} {option}" for option, share in sorted(shares.items(), key=lambda own: -own[1])]
        best = max(shares, key=shares.__getitem__, default=None)
        listed = [{"text": option, "probability": shares.get(option)} for option in question.options]
        result = _result(alone, best, "\n".join(lines) or "The model picked none of the choices.")
        return result | {"probability": best and shares[best], "choices": listed, "text": reply and excerpt(reply)}
    why = "The model read the passage, and answered the question as it stands."
    if is_yes_no(alone):
        [answer] = view.unrepaired.ask([text])
        return _result(alone, yes_or_no(answer.yes), why) | {"probability": answer.probability, "text": answer.text}
    [said] = view.reply([OpenQuestion(text)])
    return _result(alone, read_words(OpenQuestion(alone), said), why) | {"text": said and excerpt(said)}


def _result(question: str, answer: str | None, explanation: str) -> dict[str, Any]:
    blank: dict[str, Any] = {"probability": None, "parts": [], "formula": None, "bounds": None, "text": None}
    return {"question": question, "answer": answer, **blank, "explanation": explanation}


def _explained(question: str, reasoned: Reasoned) -> dict[str, Any]:
    formula, answer = reasoned.formula, reasoned.answer
    probabilities = {part: a.probability for part, a in reasoned.parts.items()}
    bounds = None
    if None not in probabilities.values():
        bounds = [round(float(b), 6) for b in bounds_in(np, formula, probabilities.__getitem__)]
    parts = [_part(part, a) for part, a in reasoned.parts.items()]
    return _result(question, yes_or_no(answer.yes), _explanation(reasoned, bounds)) | {
        "probability": answer.probability,
        "parts": parts,
        "formula": formula.to_json(),
        "bounds": bounds,
        "text": answer.text,
    }


def _part(question: str, answer: Answer) -> dict[str, Any]:
    part = {"question": question, "answer": yes_or_no(answer.yes), "probability": answer.probability}
    if not isinstance(answer, Mixed):
        return part
    return part | {"original": answer.original, "versions": [vote._asdict() for vote in answer.versions]}


def _said(probability: float | None) -> str:
    return "no answer" if probability is None else f"{yes_or_no(Answer(probability).yes)} ({probability:.2f})"


def _mixing(answer: Answer) -> list[str]:
    if not isinstance(answer, Mixed):
        return []
    return [f"As asked: {_said(answer.original)}"] + [
        f"{version.transformation}: {version.question} {_said(version.probability)}, "
        + ("says nothing" if version.vote is None else f"counts as {version.vote:.2f}")
        for version in answer.versions
    ]


def _explanation(reasoned: Reasoned, bounds: list[float] | None) -> str:
    if isinstance(reasoned.formula, Atom):
        whole = "No logic was found in this question, so the model answered it as it stands."
        return "\n".join(_mixing(reasoned.answer)) or whole
    names = {part: f"Q{number}" for number, part in enumerate(reasoned.parts, 1)}
    lines = []
    for part, answer in reasoned.parts.items():
        lines += [f"{names[part]}: {part} {_said(answer.probability)}", *(f"  {line}" for line in _mixing(answer))]
    rule, verdict = reasoned.formula.substitute(names.__getitem__).bracketed(), yes_or_no(reasoned.answer.yes)
    lines.append(
        f"The question means: {rule}. " + (f"So the answer is {verdict}." if verdict else "That is left open.")
    )
    if bounds and len(names) > 1:
        lines.append(f"However the parts depend on each other, the probability is {bounds[0]:.2f} to {bounds[1]:.2f}.")
    return "\n".join(lines)
