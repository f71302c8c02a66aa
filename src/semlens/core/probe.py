"""Probes: related inputs, and the constraint that ties their answers."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from semlens.core.constraint import Constraint

YES_NO = ("yes", "no")
YES_OR_NO, OPEN, CHOICE = "yes/no", "open", "multiple choice"


@dataclass(frozen=True, slots=True)
class Edit:
    """A change to a picture. `render` gives the changed picture as a new PIL image, the same on every call.

    `name` says what was done ("mirrored", "2 dogs removed"), and tells it from the picture's other edits.
    """

    name: str
    render: Callable[[], Any] = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Query:
    """One input to a model.

    `images` are names within the user's data. With no `choices`, the question is open. `label` is the right
    answer, where it is known. `family` and `form` say how the text was made, coarsely and exactly: "or", and
    "A or not B". `source` is the user's own record of the question, if it is theirs.

    With an `edit`, the question is about the picture so changed. `parent` is the caption or statement that the
    text was made from, where no rule shows that. `wrong` is an answer to an open question that is surely wrong.
    """

    images: tuple[str, ...]
    text: str
    choices: tuple[str, ...] = YES_NO
    label: str | None = None
    family: str = "plain"
    form: str = "A"
    source: Hashable = None
    edit: Edit | None = None
    parent: str | None = None
    wrong: str | None = None

    def __post_init__(self) -> None:
        if self.label is not None and self.choices and self.label not in self.choices:
            raise ValueError(f"the label {self.label!r} is not among the choices {self.choices}")

    @property
    def kind(self) -> str:
        return YES_OR_NO if self.choices == YES_NO else CHOICE if self.choices else OPEN


@dataclass(frozen=True, slots=True)
class Probe:
    """Queries made by the generator `kind`. `group` names them as a unit that no split may separate.

    A query that no rule targets is plain. The others are composed, and the first rule that targets one
    defines it by plain queries. A later rule on the same target ties it to an equivalent query. Between
    queries with other choices than yes and no, a rule can only say that the answers are the same.
    """

    kind: str
    group: str
    queries: tuple[Query, ...]
    constraint: Constraint

    def __post_init__(self) -> None:
        if self.constraint.size != len(self.queries):
            raise ValueError(f"a constraint on {self.constraint.size} inputs got {len(self.queries)} queries")


def yes_or_no(value: bool | None) -> str | None:
    """A truth value as answers and labels spell it."""
    return None if value is None else "yes" if value else "no"
