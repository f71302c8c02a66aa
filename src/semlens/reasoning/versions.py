"""The other questions whose answers bear on that of a yes/no question."""

from functools import lru_cache
from typing import NamedTuple

from semlens.core import Rule
from semlens.language import negate, parse, sense
from semlens.language.composing import stated
from semlens.language.rewriting import TRANSFORMATIONS, rewrite
from semlens.language.rewriting.questions import DENIAL, as_question, askable
from semlens.reasoning.mixing import converse

# One by each transformation, and either the statement itself or a negation.
MOST_VERSIONS = len(TRANSFORMATIONS) + 1


class Version(NamedTuple):
    """`rule` is what its answer, input 1, settles about the original's, input 0."""

    question: str
    transformation: str
    rule: Rule


@lru_cache(maxsize=4096)
def versions(question: str) -> tuple[Version, ...]:
    """The question as a statement, and that statement's rewrites. They depend on nothing but the text.

    >>> [version.question for version in versions("Is there any broccoli?")]
    ['Is it true that there is some broccoli?', 'Is it true that there is no broccoli?']
    """
    found: dict[str, Version] = {}

    def add(text: str | None, transformation: str, rule: Rule) -> None:
        if text is not None and sense(text) != sense(question):
            found.setdefault(text, Version(text, transformation, rule))

    statement, denied = stated(question) or ("", False)
    if statement:
        add(as_question(statement), "statement", converse("equivalent", denied))
        for made in rewrite(statement):
            if askable(made["text"]):
                add(as_question(made["text"]), made["transformation"], converse(made["relation"], denied))
    # One-way versions all pull the same way, so that with nothing else any slip on one of them would decide.
    if all(version.rule.only is not None for version in found.values()):
        simple = found and len(parse(question).atoms()) == 1
        add(as_question(DENIAL + statement) if simple else negate(question), "negation", converse("opposite"))
    return tuple(found.values())
