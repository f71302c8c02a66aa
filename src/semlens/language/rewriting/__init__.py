"""Thirteen ways to rewrite a statement about an image, each with what is known of the result's truth."""

import hashlib
from collections.abc import Callable, Iterator
from typing import NotRequired, TypedDict

from semlens.language.rewriting.claims import Reading, read_claims
from semlens.language.rewriting.comparatives import comparative_antonym, comparative_synonym
from semlens.language.rewriting.counts import number_inverting, number_preserving
from semlens.language.rewriting.denials import negation
from semlens.language.rewriting.nouns import noun_antonym, noun_synonym
from semlens.language.rewriting.paraphrases import paraphrase
from semlens.language.rewriting.pronouns import pronoun_inverting, pronoun_preserving
from semlens.language.rewriting.relations import Relation, label
from semlens.language.rewriting.roles import subject_object_swap
from semlens.language.rewriting.sentences import Edit, read_sentence
from semlens.language.rewriting.verbs import verb_antonym, verb_synonym

__all__ = ["TRANSFORMATIONS", "Relation", "Rewrite", "label", "rewrite"]

_RULES: dict[str, Callable[[Reading], Iterator[Edit]]] = {
    "noun_antonym": noun_antonym,
    "verb_antonym": verb_antonym,
    "comparative_antonym": comparative_antonym,
    "number_inverting": number_inverting,
    "pronoun_inverting": pronoun_inverting,
    "subject_object_swap": subject_object_swap,
    "negation": negation,
    "noun_synonym": noun_synonym,
    "verb_synonym": verb_synonym,
    "comparative_synonym": comparative_synonym,
    "number_preserving": number_preserving,
    "pronoun_preserving": pronoun_preserving,
    "paraphrase": paraphrase,
}
TRANSFORMATIONS = tuple(_RULES)


class Rewrite(TypedDict):
    text: str
    transformation: str
    relation: Relation
    label: NotRequired[bool]


def rewrite(sentence: str, *, seed: int = 0, truth: bool | None = None) -> list[Rewrite]:
    """At most one rewrite by each transformation that is safe here. `seed` chooses among the possible ones.

    Given the `truth` of the sentence, only rewrites whose own truth follows are made, and each has a `label`.

    >>> rewrite("There is no owl.", truth=False)
    [{'text': 'There is at least one owl.', 'transformation': 'negation', 'relation': 'opposite', 'label': True}]
    """
    if not (read := read_sentence(sentence)):
        return []
    reading, rewrites = read_claims(read), []
    for name, rule in _RULES.items():
        edits = [edit for edit in rule(reading) if truth is None or label(edit.relation, truth) is not None]
        if not edits:
            continue
        draw = hashlib.blake2b(f"{seed} {name} {read.original}".encode(), digest_size=4).digest()
        relation, changes = edits[int.from_bytes(draw) % len(edits)]
        made = Rewrite(text=read.edited(changes), transformation=name, relation=relation)
        if truth is not None:
            made["label"] = bool(label(relation, truth))
        rewrites.append(made)
    return rewrites
