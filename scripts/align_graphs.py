"""Finding the words of a caption that each name in its FACTUAL graph stands for."""

import math
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, product

from semlens.language import noun
from semlens.language.graphs.network import ATTRIBUTE, ENTITY, OUTSIDE, caption_words
from semlens.language.words import Words, tags
from semlens.models.normalising import with_digits

# The first and last word.
Span = tuple[int, int]

SAME = {
    "person": ("someone", "somebody", "guy", "he", "she"),
    "2": ("pair", "couple", "both"),
    "group of": ("bunch of", "herd of", "flock of", "crowd of"),
    "gray": ("grey",),
}


@dataclass
class Example:
    """Names are given by their last word. `spellings` pairs each as written with its name in the graph."""

    words: Words
    marks: list[int]
    entities: list[int]
    attributes: list[int]
    links: dict[tuple[int, int], str]
    spellings: list[tuple[str, str]]


def split_predicate(predicate: str) -> tuple[str, str]:
    """The verb, and the rest."""
    first, _, rest = predicate.partition(" ")
    is_verb = first != "next" and (first == "like" or tags(first).keys().isdisjoint(("PREP", "WITH", "TO", "OF")))
    return (first, rest) if is_verb else ("", predicate)


def joined(first: Example, second: Example, between: Words, chained: bool) -> Example:
    """Two captions as one. If `chained`, the second goes on from the first's last entity, which is its own first."""
    head = first.words[:-1] if first.words[-1] == "." else first.words
    skipped = second.entities[0] + 1 if chained else 0
    shift = len(head) + len(between) - skipped

    def moved(index: int) -> int:
        return index + shift if index >= skipped else max(first.entities)

    return Example(
        (*head, *between, *second.words[skipped:]),
        [*first.marks[: len(head)], *[OUTSIDE] * len(between), *second.marks[skipped:]],
        first.entities + [moved(index) for index in second.entities if index >= skipped],
        first.attributes + [moved(index) for index in second.attributes if index >= skipped],
        first.links | {(moved(a), moved(b)): p for (a, b), p in second.links.items() if moved(a) != moved(b)},
        [],
    )


def places(name: str, words: Words) -> list[Span]:
    """Where a name stands as it is, or else in another form, or else misspelt."""
    size = len(caption_words(name))
    spans = {(i, i + n - 1): " ".join(words[i : i + n]) for n in range(1, size + 2) for i in range(len(words) - n + 1)}
    for fits in (
        lambda text: text == " ".join(caption_words(name)),
        lambda text: text in SAME.get(name, ()) or (name.isdigit() and text[:2] != "a " and with_digits(text) == name),
        lambda text: text.replace(" ", "") == name.replace(" ", "") or noun(text).lemma == noun(name).lemma,
        lambda text: SequenceMatcher(None, text, name).ratio() >= 0.8,
    ):
        if found := [span for span, text in spans.items() if fits(text)]:
            shortest = min(last - first for first, last in found)
            return [span for span in found if span[1] - span[0] == shortest]
    return []


def aligned(words: Words, graph: list[tuple[str, ...]]) -> Example | None:
    """Each triple takes the places nearest each other. None if a name is not there, or two names overlap."""
    options = [[places(name, words) for name in triple[::2]] for triple in graph]
    if not graph or not all(spans for own in options for spans in own):
        return None
    best, least = None, math.inf
    for choice in islice(product(*(product(*own) for own in options)), 500):
        names: dict[Span, tuple[str, int]] = {}
        for triple, spans in zip(graph, choice, strict=True):
            kinds = (ENTITY, ATTRIBUTE if triple[1:2] == ("is",) else ENTITY)
            for span, name, kind in zip(spans, triple[::2], kinds, strict=False):
                names[span] = (name, min(kind, names.get(span, (name, kind))[1]))
        covered = [index for first, last in names for index in range(first, last + 1)]
        if len(set(covered)) < len(covered) or any(len(set(spans)) < len(spans) for spans in choice):
            continue
        # An object or attribute is a little likelier on its usual side.
        cost = sum(
            abs(s[-1][1] - s[0][1] - (-0.2 if t[1:2] == ("is",) else 0.2)) for t, s in zip(graph, choice, strict=True)
        )
        if cost < least:
            best, least = (choice, names), cost
    if best is None:
        return None
    choice, names = best
    marks = [OUTSIDE] * len(words)
    for (first, last), (_, kind) in names.items():
        marks[first : last + 1] = [kind] + [kind + 1] * (last - first)
    return Example(
        words,
        marks,
        sorted(last for (_, last), (_, kind) in names.items() if kind == ENTITY),
        [last for (_, last), (_, kind) in names.items() if kind == ATTRIBUTE],
        {
            (spans[0][1], spans[1][1]): triple[1]
            for triple, spans in zip(graph, choice, strict=True)
            if len(triple) == 3
        },
        [(" ".join(words[first : last + 1]), name) for (first, last), (name, _) in names.items()],
    )
