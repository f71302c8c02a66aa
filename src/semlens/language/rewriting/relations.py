"""What the truth of a sentence says about the truth of its rewrite."""

from typing import Literal

Relation = Literal["equivalent", "entailed", "opposite", "contrary"]

# The rewrite's label where the original is false, and where it is true.
_LABELS: dict[Relation, tuple[bool | None, bool]] = {
    "equivalent": (False, True),
    "entailed": (None, True),
    "opposite": (True, False),
    "contrary": (None, False),
}


def label(relation: Relation, truth: bool) -> bool | None:
    """Whether the rewrite is true, given whether the original is. None if that does not settle it.

    >>> label("contrary", True), label("contrary", False), label("opposite", False)
    (False, None, True)
    """
    return _LABELS[relation][truth]
