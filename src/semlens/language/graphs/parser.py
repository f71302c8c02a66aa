"""Running the shipped network, which `scripts/train_graph_parser.py` trains."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import as_file, files
from itertools import batched
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from semlens.core import Entity, Relation, Scene
from semlens.core.frechet import Array
from semlens.language.graphs.network import ATTRIBUTE, ENTITY, OUTSIDE, Network, Tables, sigmoid
from semlens.language.words import Words, likeliest, tags, verb_base
from semlens.models.normalising import with_digits

WEIGHTS = "data/graph_parser.safetensors"

_WORDS_AT_ONCE = 2048
_LEAST_LIKELY = 0.15
_ABSENT = frozenset(["no", "without", "neither"])
_NOT = frozenset(["not", "n't", "never", "cannot"])


class _Name(NamedTuple):
    text: str
    first: int
    last: int
    is_entity: bool


class _Link(NamedTuple):
    subject: _Name
    predicate: str
    object: _Name
    probability: float


class Parser:
    def __init__(self, tables: Tables, weights: Mapping[str, Array]) -> None:
        self._tables = tables
        self._network = Network(tables, {name: np.asarray(own, np.float32) for name, own in weights.items()})

    def scenes(self, sentences: Sequence[Words]) -> list[Scene]:
        """Sentences of one length run together, so nothing is padded."""
        by_length: defaultdict[int, list[Words]] = defaultdict(list)
        for words in dict.fromkeys(filter(None, sentences)):
            by_length[len(words)].append(words)
        found: dict[Words, Scene] = {(): Scene()}
        for length, alike in by_length.items():
            for batch in batched(alike, max(1, _WORDS_AT_ONCE // length), strict=False):
                found.update(zip(batch, self._parse(batch), strict=True))
        return [found[words] for words in sentences]

    def _parse(self, batch: Sequence[Words]) -> list[Scene]:
        states, marks = self._network.read(*self._tables.encode(batch))
        names = [self._names(words, row) for words, row in zip(batch, marks.argmax(-1).tolist(), strict=True)]
        names = [[name for name in own if not _is_denied(words, name)] for words, own in zip(batch, names, strict=True)]
        pairs = [(i, a, b) for i, own in enumerate(names) for a in own for b in own if a.is_entity and a is not b]
        links: list[list[_Link]] = [[] for _ in batch]
        if pairs:
            places = np.array([(index, a.last, b.last) for index, a, b in pairs])
            joint, logits = self._network.link(states, places)
            likely = np.flatnonzero((linked := sigmoid(logits)) > _LEAST_LIKELY)
            prepositions, verbs = self._network.name(states[places[likely, 0]], joint[likely])
            best = np.argsort(-verbs)[:, :3]
            odds = np.exp(np.take_along_axis(verbs, best, 1) - verbs.max(1, keepdims=True))
            outputs = (likely, linked[likely], prepositions.argmax(-1), best, odds)
            for place, probability, *choice in zip(*(output.tolist() for output in outputs), strict=True):
                index, a, b = pairs[place]
                if _is_denied_between(batch[index], a, b):
                    continue
                predicate = self._predicate(batch[index], *choice) if b.is_entity else "is"
                links[index].append(_Link(a, predicate, b, probability))
        return list(map(_scene, names, links, strict=True))

    def _names(self, words: Words, marks: list[int]) -> list[_Name]:
        spans: list[tuple[int, int, bool]] = []
        for index, mark in enumerate(marks):
            if mark == OUTSIDE or not (words[index][0].isalnum() or (index and marks[index - 1] != OUTSIDE)):
                continue
            goes_on = mark not in (ENTITY, ATTRIBUTE) and bool(spans) and spans[-1][1] == index - 1
            spans.append((spans.pop()[0] if goes_on else index, index, mark < ATTRIBUTE))
        texts = (" ".join(words[first : last + 1]) for first, last, _ in spans)
        return [_Name(self._spelled(text), *span) for text, span in zip(texts, spans, strict=True)]

    def _spelled(self, text: str) -> str:
        digits = with_digits(text)
        return digits if digits.isdigit() and text[0].isalpha() else self._tables.renamed.get(text, text)

    def _predicate(self, words: Words, preposition: int, choices: list[int], shares: list[float]) -> str:
        common, verbs = self._tables.verbs, Counter[str]()
        for choice, share in zip(choices, shares, strict=True):
            verbs[common[choice] if choice < len(common) else lemma(words[choice - len(common)])] += share  # type: ignore[assignment]
        verb, rest = verbs.most_common(1)[0][0], self._tables.prepositions[preposition]
        return rest if verb in ("have", "is") and rest else f"{verb} {rest}".strip()


@cache
def shipped() -> Parser:
    with as_file(files("semlens.language").joinpath(WEIGHTS)) as path, safe_open(path, "np") as file:
        tables = Tables(**json.loads(file.metadata()["tables"]))
        return Parser(tables, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118


def lemma(word: str) -> str:
    """The verb that copying a word gives."""
    return word if tags(word).keys().isdisjoint(("VG", "VS", "VN")) else verb_base(word)


def _is_denied(words: Words, name: _Name) -> bool:
    """FACTUAL has no negation, so what a caption denies is left out: "no dog", "without a red hat or gloves"."""
    for word in reversed(words[: name.first]):
        if word in _ABSENT:
            return True
        if word not in ("a", "an", "any", "or", "nor") and likeliest(word) not in ("ADJ", "N", "NS", "NUM", "THE"):
            return False
    return False


def _is_denied_between(words: Words, first: _Name, second: _Name) -> bool:
    """As in "the man is not holding the bat", and "the door isn't open"."""
    start, end = sorted((first.last, second.last))
    return not _NOT.isdisjoint(words[start:end])


def _scene(names: list[_Name], links: list[_Link]) -> Scene:
    """Links that are likelier than not, and the likeliest one of any name that those leave on its own."""
    links = sorted((link for link in links if link.predicate), key=lambda link: -link.probability)
    kept, joined = [], set[_Name]()
    for link in links:
        if link.probability > 0.5 or not joined >= {link.subject, link.object}:
            kept.append(link)
            joined |= {link.subject, link.object}
    kept.sort(key=lambda link: (link.subject.last, link.object.last))
    entities = {name: index for index, name in enumerate(name for name in names if name.is_entity)}
    described = [link for link in kept if link.predicate == "is"]
    return Scene(
        tuple(
            Entity(name.text, attributes={d.object.text: d.probability for d in described if d.subject == name})
            for name in entities
        ),
        tuple(
            Relation(entities[link.subject], link.predicate, entities[link.object], link.probability)
            for link in kept
            if link.predicate != "is"
        ),
    )
