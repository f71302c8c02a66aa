"""A row as plain values, and as the prompt and reply of a chat."""

import re
from string import ascii_uppercase
from typing import Any

from msgspec.structs import asdict

from semlens.augmentation.examples import Example
from semlens.core.probe import CHOICE, OPEN, YES_OR_NO
from semlens.models import OpenQuestion, read_words
from semlens.models.options import CHOICE_TEMPLATE, OPEN_TEMPLATE, YES_NO_TEMPLATE, fill

Row = dict[str, Any]

_TEMPLATES = {YES_OR_NO: YES_NO_TEMPLATE, OPEN: OPEN_TEMPLATE, CHOICE: CHOICE_TEMPLATE}
_CONTROL_TOKEN = re.compile(r"<(?=[^\s<>]+>)|\[(?=/?[A-Z_]{3,}\])")


def row_of(example: Example) -> Row:
    """Text throughout: `datasets` takes types from the first rows, and fails on a column that starts as all null."""
    row = asdict(example)
    for name, value in row.items():
        if value is None:
            row[name] = ""
    if example.kind == CHOICE and read_words(listed(example), example.answer) != example.answer:
        # An option such as "B" would be taken for a letter.
        row["answer"] = f"{reply(example, example.answer)}. {example.answer}"
    return row


def listed(example: Example) -> OpenQuestion:
    """The question apart from the options that it lists."""
    if example.kind != CHOICE:
        return OpenQuestion(example.question)
    text, found, rest = example.question.rpartition("\nA. ")
    options: list[str] = []
    while found:
        option, found, rest = rest.partition(f"\n{chr(ord('B') + len(options))}. ")
        options.append(option)
    return OpenQuestion(text, tuple(options))


def prompt(example: Example) -> str:
    """As an audit asks it."""
    return fill(_TEMPLATES[example.kind], _inert(example.question))


def reply(example: Example, answer: str) -> str:
    """An answer as the prompt wants it."""
    return ascii_uppercase[listed(example).options.index(answer)] if example.kind == CHOICE else _inert(answer)


def _inert(text: str) -> str:
    """A space breaks up what a tokenizer might take for a control token, such as `<image>`."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text) if "<" in text or "[" in text else text
