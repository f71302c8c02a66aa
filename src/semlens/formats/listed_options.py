"""Options that stand in a question's own text, as in LLaVA's evaluation files."""

import re
from dataclasses import replace
from string import ascii_uppercase

from semlens.formats.dataset import Question
from semlens.models import OpenQuestion, read_words

_OPTION = re.compile(r"\(?([A-Z])[.):] +(\S.*)")
_HEADING = re.compile(r"(?:options|choices):?", re.I)
_INSTRUCTION = re.compile(r"(?:please )?(?:answer|select|choose|reply)\b", re.I)


def with_listed_options(question: Question) -> Question:
    """The question as multiple choice, if it ends in lettered lines and its answers all name one of them."""
    if question.options or "\n" not in question.text:
        return question
    lines = [line.strip() for line in question.text.split("\n") if line.strip()]
    del lines[len(lines) - bool(_INSTRUCTION.match(lines[-1])) :]
    found: list[re.Match[str]] = []
    while len(lines) > 1 and (match := _OPTION.fullmatch(lines[-1])):
        found.insert(0, match)
        lines.pop()
    if len(found) < 2 or "".join(match[1] for match in found) != ascii_uppercase[: len(found)]:
        return question
    stem = lines[:-1] if len(lines) > 1 and _HEADING.fullmatch(lines[-1]) else lines
    asked = OpenQuestion("\n".join(stem), tuple(match[2] for match in found))
    answers = tuple(option for answer in question.answers if (option := read_words(asked, answer)))
    if len(answers) < len(question.answers):
        return question
    return replace(question, text=asked.text, options=asked.options, answers=answers)
