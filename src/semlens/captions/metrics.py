"""The metrics by name, and the work that they share on one corpus."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from semlens.captions import overlap, smurf
from semlens.captions.corpus import Corpus, Scores
from semlens.captions.frequencies import ORDERS, Frequencies
from semlens.captions.ngrams import Grams, Words
from semlens.captions.tokenising import pieces, tokens
from semlens.core import InputError

if TYPE_CHECKING:
    from semlens.captions.lens import Explanation

BLEUS = ("bleu1", "bleu2", "bleu3", "bleu4")
USUAL = (*BLEUS, "rouge_l", "cider")
METRICS = (*USUAL, "sparcs", "mima", "spurts", "smurf", "graph_f", "lens")
_SPELLINGS: dict[str, tuple[str, ...]] = {name.replace("_", ""): (name,) for name in METRICS}
_SPELLINGS |= {"all": METRICS, "bleu": BLEUS, "rouge": ("rouge_l",), "ciderd": ("cider",)}
_NEAREST = {"meteor": "sparcs and lens also match stems or synonyms", "spice": "graph_f also compares scene graphs"}

type Names = str | Iterable[str] | None
type Stored = Frequencies | str | os.PathLike[str] | None


def metric_names(metrics: Names) -> list[str]:
    names: list[str] = []
    for name in USUAL if metrics is None else metrics.split(",") if isinstance(metrics, str) else metrics:
        if (key := re.sub(r"[\W_]", "", name.lower())) in _NEAREST:
            raise InputError(f"semlens has no {key.upper()}, which needs Java; {_NEAREST[key]}. Change --metrics.")
        if key and key not in _SPELLINGS:
            raise InputError(f"--metrics has no metric {name!r}. Choose from: {', '.join(METRICS)}, bleu or all.")
        names += _SPELLINGS.get(key, ())
    if not names:
        raise InputError(f"--metrics is empty. Choose from: {', '.join(METRICS)}.")
    return list(dict.fromkeys(names))


def loaded(frequencies: Stored) -> Frequencies | None:
    return frequencies if frequencies is None or isinstance(frequencies, Frequencies) else Frequencies.load(frequencies)


class Scorer(dict[str, Scores]):
    """Each metric's scores, worked out when first asked for."""

    def __init__(self, corpus: Corpus, frequencies: Stored, device: str, progress: bool) -> None:
        self.corpus, self._frequencies, self._device, self._progress = corpus, loaded(frequencies), device, progress
        self.explanations: list[Explanation] = []

    def __missing__(self, name: str) -> Scores:
        match name:
            case "rouge_l":
                self[name] = overlap.rouge_l(self._words)
            case "cider":
                self[name] = overlap.cider(self._orders, self._frequencies)
            case "sparcs":
                self[name] = Scores(smurf.sparcs(self.corpus))
            case "mima" | "spurts":
                self[name] = Scores(smurf.typicality(name, self.corpus, self._device, self._progress))
            case "smurf":
                self[name] = Scores(smurf.fused(self["sparcs"].items, self["mima"].items, self["spurts"].items))
            case "graph_f":
                from semlens.captions.graph_overlap import graph_f

                self[name] = Scores(graph_f(self.corpus, self._progress))
            case "lens":
                from semlens.captions.lens import lens

                scores, self.explanations = lens(self.corpus, self._device, self._progress)
                self[name] = Scores(scores)
            case _:
                self.update(zip(BLEUS, overlap.bleu(self._orders), strict=True))
        return self[name]

    @cached_property
    def _words(self) -> Words:
        return Words(self.corpus, tokens)

    @cached_property
    def _orders(self) -> list[Grams]:
        has_spaces = any("\xa0" in word for word in self._words.vocabulary)
        return list((Words(self.corpus, pieces) if has_spaces else self._words).orders(ORDERS))
