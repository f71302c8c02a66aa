"""Statements and their rewrites as yes/no questions."""

import re

DENIAL = "it is not true that "
# "She" has nobody to refer to in a question of its own.
_UNASKABLE = re.compile(r"(?:he|she|it is not true both) ")


def askable(rewritten: str) -> bool:
    """Whether a rewrite is still clear without the statement that it was made from."""
    return not _UNASKABLE.match(rewritten)


def as_question(statement: str) -> str:
    """
    >>> as_question("a dog is wet"), as_question("it is not true that a dog is wet")
    ('Is it true that a dog is wet?', 'Is it false that a dog is wet?')
    """
    return f"Is it {'false' if statement.startswith(DENIAL) else 'true'} that {statement.removeprefix(DENIAL)}?"
