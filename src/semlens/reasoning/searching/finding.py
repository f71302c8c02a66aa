"""`find`: ranking the scenes of an index for a query."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from semlens.core import InputError, RunError, Scene
from semlens.formats.batches import read_field
from semlens.knowledge.kinds import is_kind
from semlens.knowledge.store import concept
from semlens.reasoning.describing.narration import told_scenes
from semlens.reasoning.searching.catalogue import Catalogue, Match, Part
from semlens.reasoning.searching.queries import Alternative, formula_of, parse_query
from semlens.reasoning.searching.store import open_index

# What a full match of the graph adds to the cosine, and what a trace of a denied thing takes from it.
_GRAPH, _DENIAL = 0.08, 0.2
_PRESENT, _TRACE = 0.5, 0.3
# How much naming a thing raises the cosine where it is as likely present as not, and how fast that changes.
_GAIN, _GAIN_SCALE = 0.008, 0.01
_ANYTHING, _OTHER = "a photo", "other "

type Scores = NDArray[np.float32]


class _Ranking(NamedTuple):
    """Of one alternative. A scene that it rules out scores minus infinity."""

    scores: Scores
    matches: dict[Part, Match]
    denied: tuple[str, ...]


class Finder:
    """Loads an index and its encoder once, to answer many queries."""

    def __init__(self, index: str | os.PathLike[str], device: str = "auto") -> None:
        with open_index(Path(index)) as store:
            try:
                settings, self.catalogue = store.settings(), Catalogue(store.rows())
            except (ValueError, TypeError, msgspec.DecodeError) as error:
                raise RunError(f"{index} is damaged: {error}. Index into a new folder.") from error
        if not (self.catalogue.names and "encoder" in settings):
            raise RunError(f"{index} has no images yet. Run semlens index again to continue it.")

        from semlens.models.dual_encoder import load_dual_encoder

        self.encoder = load_dual_encoder(settings["encoder"], device, settings["encoder_revision"])
        if self.encoder.identity != settings["encoder_identity"]:
            raise RunError(f"The weights of {settings['encoder']} have changed since {index} was made. Index anew.")
        self._folder, self._searched = Path(settings["folder"]), settings["searched"]

    def __call__(self, query: str, top: int = 10) -> dict[str, Any]:
        alternatives = _checked(query, top)
        phrases = list(dict.fromkeys(text for own in alternatives for text in (own.wanted, *own.denied) if text))
        parts = dict(zip(phrases, map(_parts, told_scenes(phrases)), strict=True))
        texts = [own.wanted or _ANYTHING for own in alternatives]
        texts += [_with(own, text) for own in alternatives for text in own.denied if not self._is_settled(parts[text])]
        texts = list(dict.fromkeys(texts))
        cosines = dict(zip(texts, self._cosines(texts), strict=True))
        logical = len(alternatives) > 1 or bool(alternatives[0].denied)
        rankings = [self._ranking(own, parts, cosines, logical) for own in alternatives]
        scores = np.stack([ranking.scores for ranking in rankings]).max(0)
        least = np.partition(scores, -top)[-top] if top < len(scores) else -np.inf
        best = np.flatnonzero((scores >= least) & np.isfinite(scores))
        ranked = best[np.argsort(-scores[best], kind="stable")[:top]].tolist()
        results = [self._result(at, max(rankings, key=lambda ranking: ranking.scores[at])) for at in ranked]
        return {"query": query, "formula": formula_of(alternatives).to_json(), "results": results}

    def _cosines(self, texts: list[str]) -> Scores:
        import torch

        # NumPy's threads would spin beside the encoder's.
        products = torch.from_numpy(self.encoder.embed(texts)) @ torch.from_numpy(self.catalogue.vectors).T
        return products.numpy()

    def _is_searched(self, part: Part) -> bool:
        """Whether the detector looked for it everywhere, so that its absence from a graph means something."""
        return len(part) == 1 and part[0] in self._searched

    def _is_settled(self, parts: list[Part]) -> bool:
        return bool(parts) and all(map(self._is_searched, parts))

    def _ranking(
        self, alternative: Alternative, parts: dict[str, list[Part]], cosines: dict[str, Scores], logical: bool
    ) -> _Ranking:
        plain = cosines[alternative.wanted or _ANYTHING]
        matches = {part: self.catalogue.match(part) for part in parts.get(alternative.wanted, ())}
        scores = plain + _GRAPH * sum(match.scores for match in matches.values()) / max(len(matches), 1)
        for part, match in matches.items():
            if logical and self._is_searched(part):
                scores[match.scores < _TRACE] = -np.inf
        for text in alternative.denied:
            if text.startswith(_OTHER):
                presence = self.catalogue.others(concept(text.removeprefix(_OTHER)), (p[0] for p in matches)).scores
            else:
                presence = self._presence(parts[text], cosines.get(_with(alternative, text), plain) - plain)
            scores = np.where(presence > _PRESENT, -np.inf, scores - _DENIAL * presence)
        return _Ranking(scores, matches, alternative.denied)

    def _presence(self, parts: list[Part], gain: Scores) -> Scores:
        """Of a denied phrase, in each scene. `gain` is what naming it adds to the cosine."""
        stated = [self.catalogue.match(part, strictly=True).scores for part in parts]
        presence: Scores = np.min(stated, axis=0) if stated else np.zeros_like(gain)
        if self._is_settled(parts):
            return presence
        suspected = 0.5 + 0.5 * np.tanh((gain - _GAIN) / _GAIN_SCALE)
        # There is no red car, and no child, where the detector finds no car or no person.
        for name in (part[0] for part in parts if len(part) == 1):
            for kind in (kind for kind in self._searched if is_kind(name, kind)):
                suspected = np.minimum(suspected, self.catalogue.match((kind,), strictly=True).scores)
        return np.asarray(np.maximum(presence, suspected))

    def _result(self, scene: int, ranking: _Ranking) -> dict[str, Any]:
        matched, missing, name = [], [], self.catalogue.names[scene]
        for part, match in ranking.matches.items():
            if match.scores[scene] < _PRESENT:
                missing.append(_said(part))
            else:
                term = self.catalogue.best_term(match, scene)
                matched.append(_said(part) + f" ({_said(term)})" * (term != part))
        return {
            "image": name,
            "score": round(float(ranking.scores[scene]), 4),
            "matched": [*matched, *(f"no {text}" for text in ranking.denied)],
            "missing": missing,
            "caption": self.catalogue.captions[scene],
            "path": str(self._folder / name),
        }


def find(index: str | os.PathLike[str], query: str, *, top: int = 10, device: str = "auto") -> dict[str, Any]:
    """The `results` for a query such as "a dog on grass and no people", best first. For many, make one `Finder`."""
    _checked(query, top)
    return Finder(index, device)(query, top)


def find_batch(
    index: str | os.PathLike[str], file: str | os.PathLike[str], *, top: int = 10, device: str = "auto"
) -> Iterator[dict[str, Any]]:
    """A result for each line `{query}` of a file, in order."""
    queries = read_field(Path(file), "query", "text", "caption", "q")
    for place, query in queries:
        try:
            _checked(query, top)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    finder = Finder(index, device)
    return (finder(query, top) for _, query in queries)


def _checked(query: str, top: int) -> list[Alternative]:
    if top < 1:
        raise InputError(f"--top is {top}. Give 1 or more.")
    if not isinstance(query, str):
        raise InputError(f"The query {query!r:.60} is not text. Put it in quotes.")
    return parse_query(query.encode(errors="replace").decode())


def _parts(scene: Scene) -> list[Part]:
    names = [concept(entity.name) for entity in scene.entities]
    traits = [(name, trait) for name, entity in zip(names, scene.entities, strict=True) for trait in entity.attributes]
    return [
        *zip(names, strict=True),
        *traits,
        *((names[r.subject], r.predicate, names[r.object]) for r in scene.relations),
    ]


def _with(alternative: Alternative, denied: str) -> str:
    return f"{alternative.wanted or _ANYTHING}, {denied}"


def _said(part: Part) -> str:
    return " ".join(reversed(part) if len(part) == 2 else part)
