"""Questions as JSON Lines that `read_input` reads back as they were."""

from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

import msgspec

from semlens.augmentation.priors.collecting import Item
from semlens.formats import Question, parents


def write_side(path: Path, items: Iterable[Item]) -> None:
    """An image that came inside a table is saved beside `path`."""
    image = None
    with path.open("wb") as file:
        for item in items:
            row = _row(item)
            if item.image != image:
                image = item.image
                if item.sample.captions:
                    row["captions"] = sorted(item.sample.captions)
                if item.sample.embedded:
                    (path.parent / image).parent.mkdir(exist_ok=True)
                    (path.parent / image).write_bytes(item.sample.read())
            file.write(msgspec.json.encode(row) + b"\n")


def unlisted(question: Question) -> list[str]:
    """The answers that are none of the options. VQA's annotators give some, and a table may hold none."""
    return [answer for answer in question.answers if answer not in question.options] if question.options else []


def _row(item: Item) -> dict[str, object]:
    question = item.question
    row: dict[str, object] = {"id": question.id} if question.id else {}
    row |= {"image": item.image, "question": question.text}
    if question.passage and question.text.startswith(f"{question.passage}\n"):
        row |= {"question": question.without_passage, "passage": question.passage}
    if options := question.options:
        # Only letters are sure to be read back aright, since an option may itself be "B" or "2".
        row |= {f"option_{letter}": option for letter, option in zip(ascii_lowercase, options, strict=False)}
        row["answers"] = [ascii_uppercase[options.index(answer)] for answer in question.answers if answer in options]
        if others := unlisted(question):
            row["unlisted_answers"] = others
    else:
        row["answers"] = question.answers
    row |= {name.replace(" ", "_"): value for name, value in question.types}
    if len(item.parents) == 1:
        row[parents.COLUMN] = item.parents[0]
    return row
