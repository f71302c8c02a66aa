"""Questions in groups of one type and one answer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semlens.augmentation.priors.collecting import Indices, numbered
from semlens.core import YES_NO
from semlens.formats import Question
from semlens.probes import references

Mask = NDArray[np.bool_]

OTHER = "(other)"
_LONGEST_OPENING = 5
_FEWEST_OF_A_TYPE = 20
_SMALLEST_SHARE = 0.005
_WORD = re.compile(r"\w+(?:'\w+)?")


@dataclass(frozen=True)
class Groups:
    """`of` gives each question's group, and `type` and `answer` each group's numbers in `types` and `answers`.

    The groups of a type are neighbours. Questions with no answer have the answer "".
    """

    of: Indices
    type: Indices
    answer: Indices
    types: list[str]
    answers: list[str]

    @classmethod
    def build(cls, types: Sequence[str], answers: Sequence[str]) -> Groups:
        (type_names, type_numbers), (names, numbers) = numbered(types), numbered(answers)
        pairs, of = np.unique(type_numbers * len(names) + numbers, return_inverse=True)
        return cls(of, pairs // len(names), pairs % len(names), type_names, names)

    @property
    def answered(self) -> Mask:
        """For each group."""
        return (self.answer > 0) | bool(self.answers[0])

    def counts(self, among: Mask | None = None) -> Indices:
        """The answered questions in each group."""
        return np.bincount(self.of if among is None else self.of[among], minlength=len(self.type)) * self.answered

    def totals(self, counts: Indices) -> Indices:
        """For each group, the sum over its type."""
        return np.bincount(self.type, counts).astype(np.intp)[self.type]

    def ranked(self, counts: Indices) -> list[Indices]:
        """For each type, the groups that have a count, with the largest first."""
        parts = np.split(np.lexsort((-counts, self.type)), np.flatnonzero(np.diff(self.type)) + 1)
        return [part[counts[part] > 0] for part in parts]


def group(questions: Sequence[Question]) -> Groups:
    own = [dict(question.types).get("question type") for question in questions]
    derived = iter(openings([question.text for question, name in zip(questions, own, strict=True) if not name]))
    return Groups.build([name or next(derived) for name in own], list(map(_label, questions)))


def openings(texts: Sequence[str]) -> list[str]:
    """Each question's longest opening that enough others are left to share, such as "what color is the"."""
    fewest = max(_FEWEST_OF_A_TYPE, _SMALLEST_SHARE * len(texts))
    starts = list(map(_first_words, texts))
    left, types = Counter(starts), dict[str, str]()
    for length in range(_LONGEST_OPENING, 0, -1):
        cut, counts = {start: " ".join(start.split()[:length]) for start in left}, Counter[str]()
        for start, count in left.items():
            counts[cut[start]] += count
        for start, opening in cut.items():
            if opening and counts[opening] >= fewest:
                types[start] = opening
                del left[start]
    return [types.get(start, OTHER) for start in starts]


def _first_words(text: str) -> str:
    # A hint may stand above the question, and an instruction below it.
    line = next((line for line in text.splitlines() if "?" in line), text)
    return " ".join(_WORD.findall(line.lower().replace("\u2019", "'"))[:_LONGEST_OPENING])


def _label(question: Question) -> str:
    """The commonest answer, spelled as an audit spells it."""
    # Parsing the question is most of the cost, and cannot respell a plain yes or no.
    answers = question.answers if set(question.answers) <= set(YES_NO) else references(question)
    return max(dict.fromkeys(answers), key=answers.count, default="")
