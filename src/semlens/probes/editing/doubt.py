"""Declining an edit."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Doubt(Exception):
    """The result of an edit would not be sure. The message is the reason, as the summary lists it."""


@contextmanager
def declining(declined: Counter[str]) -> Iterator[None]:
    """Count a doubt, and go on after the block."""
    try:
        yield
    except Doubt as doubt:
        declined[str(doubt)] += 1
