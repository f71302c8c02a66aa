"""Running the shipped network, which `scripts/train_graph_parser.py` trains."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import as_file, files
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open

from semlens.core import Entity, Relation, Scene
from semlens.language.graphs.network import ATTRIBUTE, ENTITY, OUTSIDE, Network, Tables
from semlens.language.words import Words, likeliest, tags, verb_base
from semlens.models.normalising import with_digits

WEIGHTS = "data/graph_parser.safetensors"

_BATCH = 256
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
    def __init__(self, tables: Tables, network: Network) -> None:
        self._tables, self._network = tables, network

    @classmethod
    def load(cls, path: Path) -> Parser:
        with safe_open(path, "pt") as file:
            tables = Tables(**json.loads(file.metadata()["tables"]))
            with torch.random.fork_rng(devices=[]):  # Building the layers must not disturb the caller's generator.
                network = Network(tables)
            network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        return cls(tables, network.eval())

    def scenes(self, sentences: Sequence[Words]) -> list[Scene]:
        """Sentences of one length run together, so nothing is padded."""
        by_length: defaultdict[int, list[Words]] = defaultdict(list)
        for words in dict.fromkeys(filter(None, sentences)):
            by_length[len(words)].append(words)
        found: dict[Words, Scene] = {(): Scene()}
        with torch.inference_mode():
            for alike in by_length.values():
                for start in range(0, len(alike), _BATCH):
                    batch = alike[start : start + _BATCH]
                    found.update(zip(batch, self._parse(batch), strict=True))
        return [found[words] for words in sentences]

    def _parse(self, batch: list[Words]) -> list[Scene]:
        states, marks = self._network.read(*self._tables.encode(batch))
        names = [self._names(words, row) for words, row in zip(batch, marks.argmax(-1).tolist(), strict=True)]
        names = [[name for name in own if not _is_denied(words, name)] for words, own in zip(batch, names, strict=True)]
        pairs = [(i, a, b) for i, own in enumerate(names) for a in own for b in own if a.is_entity and a is not b]
        links: list[list[_Link]] = [[] for _ in batch]
        if pairs:
            places = torch.tensor([(index, a.last, b.last) for index, a, b in pairs])
            linked, prepositions, verbs = self._network.relate(states, places)
            best = verbs.softmax(-1).topk(3)
            outputs = (linked.sigmoid(), prepositions.argmax(-1), best.indices, best.values)
            for (index, a, b), probability, *choice in zip(pairs, *(o.tolist() for o in outputs), strict=True):
                if probability <= _LEAST_LIKELY or _is_denied_between(batch[index], a, b):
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
    with as_file(files("semlens.language").joinpath(WEIGHTS)) as path:
        return Parser.load(path)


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
