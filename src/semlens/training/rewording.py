"""Other ways to put a generated question, so that what is learned is not tied to one wording."""

import random
import re
from dataclasses import replace

from semlens.core import Probe, Query

_SHARE = 0.35
_OF_STATEMENTS = (
    "Is it the case that {}?",
    "Would you say that {}?",
    "Am I right that {}?",
    "In this picture, {}. Is that so?",
    "Someone says that {}. Is that correct?",
)
_OF_THINGS = ("Does the image show {}?", "Can you see {}?", "Does this picture contain {}?", "Do we have {} here?")
_STATEMENT = re.compile(r"Is it true that (.+)\?")
_THERE = re.compile(r"^(?:Is|Are) there |\bthere (?:is|are) ")
# Without its second "there is", "no dog or a cat" reads as denying both.
_UNCLEAR = re.compile(r"\bno [^,]* (?:or|and) |\bnot both\b")


def reworded(probe: Probe, rng: random.Random, about_things: bool) -> Probe:
    """`about_things` says that the probe only asks what there is. The user's own questions stay as they are."""
    return replace(probe, queries=tuple(_reworded(query, rng, about_things) for query in probe.queries))


def _reworded(query: Query, rng: random.Random, about_things: bool) -> Query:
    if query.source is not None or rng.random() > _SHARE:
        return query
    options: list[tuple[tuple[str, ...], str]] = []
    if statement := _STATEMENT.fullmatch(query.text):
        options.append((_OF_STATEMENTS, statement[1]))
    if about_things and (statement or query.family == "plain") and not _UNCLEAR.search(query.text):
        options.append((_OF_THINGS, _THERE.sub("", statement[1] if statement else query.text.removesuffix("?"))))
    if not options:
        return query
    frames, words = rng.choice(options)
    return replace(query, text=rng.choice(frames).replace("{}", words))
