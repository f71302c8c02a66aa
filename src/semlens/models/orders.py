"""The orders in which a question's options can be asked without changing what they mean."""

import re

from semlens.models.protocol import OpenQuestion

_ORDERS = 4
# "None of the above" keeps its meaning only at the end. "Both A and B" keeps it only in the order given.
_STAYS_LAST = re.compile(
    r"\b(?:all|none|both|neither|either|any) (?:of )?(?:the )?(?:\w+ )?(?:above|these|options)\b", re.I
)
_NAMES_OTHERS = re.compile(
    r"\b(?i:both|either|neither|only|options?) \(?[A-H]\b|\b[A-H]\)?(?:,| and| or| nor| &) \(?[A-H]\b"
)
_LISTS_OPTIONS = re.compile(r"(?:^|\s)\(?A[.):] .*\s\(?B[.):] ", re.S)


def rotations(question: OpenQuestion, most: int = _ORDERS) -> dict[int, OpenQuestion]:
    """By how far the options are rotated, evenly spaced from 0. Empty if they depend on their order."""
    options = question.options
    moving = options[: next((i for i, option in enumerate(options) if _STAYS_LAST.search(option)), None)]
    fixed = options[len(moving) :]
    tied = any(map(_NAMES_OTHERS.search, options)) or not all(map(_STAYS_LAST.search, fixed))
    if tied or len(moving) < 2 or _LISTS_OPTIONS.search(question.text):
        return {}
    count = min(len(moving), _ORDERS, most)
    shifts = (len(moving) * turn // count for turn in range(count))
    return {shift: OpenQuestion(question.text, (*moving[shift:], *moving[:shift], *fixed)) for shift in shifts}
