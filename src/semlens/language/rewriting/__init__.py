"""Thirteen ways to rewrite a statement about an image, each with what is known of the result's truth."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NotRequired, TypedDict

from semlens.language.rewriting.claims import Reading
from semlens.language.rewriting.relations import Relation, label
from semlens.language.rewriting.rules import TRANSFORMATIONS, named_rules
from semlens.language.rewriting.sentences import Edit, Sentence, read_sentence

__all__ = ["TRANSFORMATIONS", "Relation", "Rewrite", "every_rewrite", "label", "rewrite"]


class Rewrite(TypedDict):
    text: str
    transformation: str
    relation: Relation
    label: NotRequired[bool]


def rewrite(
    sentence: str, *, seed: int = 0, truth: bool | None = None, transformations: str | Iterable[str] | None = None
) -> list[Rewrite]:
    """At most one rewrite by each transformation that is safe here. `seed` chooses among the possible ones.

    Given the `truth` of the sentence, only rewrites whose own truth follows are made, and each has a `label`.
    With `transformations`, only those named are tried.

    >>> rewrite("There is no owl.", truth=False)
    [{'text': 'There is at least one owl.', 'transformation': 'negation', 'relation': 'opposite', 'label': True}]
    """
    rewrites = []
    for name, read, found in _edits(sentence, transformations):
        edits = found if truth is None else [edit for edit in found if label(edit.relation, truth) is not None]
        if not edits:
            continue
        draw = hashlib.blake2b(f"{seed} {name} {read.original}".encode(), digest_size=4).digest() if edits[1:] else b""
        relation, changes = edits[int.from_bytes(draw) % len(edits)]
        made: Rewrite = {"text": read.edited(changes), "transformation": name, "relation": relation}
        if truth is not None:
            made["label"] = bool(label(relation, truth))
        rewrites.append(made)
    return rewrites


def every_rewrite(sentence: str, transformations: str | Iterable[str] | None = None) -> list[Rewrite]:
    """All that `rewrite` chooses among."""
    return [
        {"text": read.edited(changes), "transformation": name, "relation": relation}
        for name, read, edits in _edits(sentence, transformations)
        for relation, changes in edits
    ]


def _edits(text: str, names: str | Iterable[str] | None) -> Iterator[tuple[str, Sentence, list[Edit]]]:
    chosen = named_rules(TRANSFORMATIONS if names is None else names if isinstance(names, str) else tuple(names))
    words, reading = text.lower().replace(",", " ").replace(".", " ").replace("!", " ").split(), None
    for name, edits, triggers in chosen:
        if triggers and triggers.isdisjoint(words):
            continue
        if reading is None:
            if (sentence := read_sentence(text)) is None:
                return
            reading = Reading(sentence)
        yield name, reading.sentence, list(edits(reading))
