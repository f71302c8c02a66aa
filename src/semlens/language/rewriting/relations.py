"""What the truth of a sentence says about the truth of its rewrite."""

from typing import Literal

from semlens.core import Atom, Rule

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


def as_rule(target: int, relation: Relation) -> Rule:
    """The relation as a rule: what the original, which is input 0, settles about its rewrite at `target`."""
    formula = Atom(0) if relation in ("equivalent", "entailed") else ~Atom(0)
    return Rule(target, formula, only={"entailed": True, "contrary": False}.get(relation))
