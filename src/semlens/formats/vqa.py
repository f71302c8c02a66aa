"""VQA v1 and v2: a questions file, and the annotations file that goes with it."""

import re
import sys
from pathlib import Path

import msgspec

from semlens.core import InputError
from semlens.formats.cells import Scalar, as_text, as_types
from semlens.formats.dataset import Dataset, Question
from semlens.formats.listing import Listing, check_count, checked
from semlens.formats.text import json_fault, read_text


class _Question(msgspec.Struct, gc=False):
    question_id: int | str
    image_id: int
    question: str
    multiple_choices: tuple[Scalar, ...] = ()


class _Answer(msgspec.Struct, gc=False):
    answer: Scalar


class _Annotation(msgspec.Struct, gc=False):
    question_id: int | str
    image_id: int
    answers: tuple[_Answer | str, ...] | None = None
    multiple_choice_answer: Scalar = None
    answer_type: str | None = None
    question_type: str | None = None


class _Questions(msgspec.Struct):
    questions: list[_Question]
    data_type: str | None = None
    data_subtype: str | None = None


class _Annotations(msgspec.Struct):
    annotations: list[_Annotation]
    data_subtype: str | None = None


def read_vqa(path: Path, text: str, parts: set[str], images: Path | None) -> Dataset:
    """`parts` says what the file holds: "questions", "annotations" or both."""
    asked_in = path if "questions" in parts else _companion(path, "annotations", "questions")
    answered_in = path if "annotations" in parts else _companion(path, "questions", "annotations")
    if asked_in is None:
        raise InputError(
            f"{path} holds VQA answers, and their questions are not beside it. "
            "Put the two files together, named NAME_questions.json and NAME_annotations.json."
        )
    asked = _decode(asked_in, text if asked_in == path else read_text(asked_in), _Questions)
    check_count(len(asked.questions), asked_in)
    annotations = {}
    if answered_in is not None:
        answered = _decode(answered_in, text if answered_in == path else read_text(answered_in), _Annotations)
        annotations = {str(annotation.question_id): annotation for annotation in answered.annotations}
        if fault := _mismatch(asked, answered, annotations):
            raise InputError(f"{answered_in} does not go with {asked_in}: {fault}. Replace it, or move it away.")

    split = (asked.data_subtype or "".join(re.findall(r"[a-z-]+20\d\d", path.name)[:1])).replace("-dev", "")
    drawn = (asked.data_type or "").startswith("abstract")
    official = f"{asked.data_type if drawn else 'COCO'}_{split}_"
    # COCO 2017 renamed the same photographs, and dealt them out to other splits.
    prefixes = (official, "", f"{split}/{official}", "train2017/", "val2017/", "test2017/")
    listing = Listing(path, [path.parent / "images", path.parent, path.parent / ".."], prefixes)
    for index, entry in enumerate(asked.questions):
        question = _question(entry, annotations.get(str(entry.question_id)))
        name = f"{entry.image_id:012}.{'png' if drawn else 'jpg'}"
        listing.add(name, checked(question, f"{asked_in}, `$.questions[{index}]`"))
    return listing.dataset("VQA", images)


def _question(entry: _Question, annotation: _Annotation | None) -> Question:
    text, options = as_text(entry.question), tuple(map(as_text, entry.multiple_choices))
    if annotation is None:
        return Question(text, (), options, str(entry.question_id))
    given = [a if isinstance(a, str) else a.answer for a in annotation.answers or ()]
    answers = tuple(map(sys.intern, filter(None, map(as_text, given or [annotation.multiple_choice_answer]))))
    types = as_types(("answer type", annotation.answer_type), ("question type", annotation.question_type))
    return Question(text, answers, options, str(entry.question_id), types)


def _decode[File: (_Questions, _Annotations)](path: Path, text: str, layout: type[File]) -> File:
    try:
        return msgspec.json.decode(text, type=layout, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a valid VQA file: {json_fault(error, text)}. Correct it, or move it away."
        ) from error


def _companion(path: Path, own: str, other: str) -> Path | None:
    """The file whose name differs only by `other` for `own`, and by the task. Open-ended questions come first."""

    def rest(file: Path, word: str) -> str:
        return re.sub(r"(?:open-?ended|multiple-?choice)_|\.gz$", "", file.name.lower()).replace(word, "/")

    for folder in (path.parent, path.parent / ".." / other.title(), path.parent / ".." / other):
        found = [file for file in folder.glob("*") if "/" in rest(file, other) and rest(file, other) == rest(path, own)]
        if found:
            return min(found, key=lambda file: ("choice" in file.name.lower(), file.name))
    return None


def _mismatch(asked: _Questions, answered: _Annotations, annotations: dict[str, _Annotation]) -> str | None:
    if asked.data_subtype and answered.data_subtype and asked.data_subtype != answered.data_subtype:
        return f"it is for {answered.data_subtype}, not {asked.data_subtype}"
    pairs = [(entry, annotations[key]) for entry in asked.questions if (key := str(entry.question_id)) in annotations]
    if len(annotations) < len(answered.annotations) or len({id(pair[1]) for pair in pairs}) < len(pairs):
        return "a question_id is used twice, so answers cannot be told apart"
    for entry, annotation in pairs:
        if entry.image_id != annotation.image_id:
            return f"it has question {entry.question_id} on image {annotation.image_id}, not {entry.image_id}"
    return "they share no question_id" if annotations and not pairs else None
