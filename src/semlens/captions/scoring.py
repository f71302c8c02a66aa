"""Scoring one system's captions, comparing two, and storing frequencies for CIDEr."""

import logging
from pathlib import Path
from typing import Any

from semlens.captions import overlap
from semlens.captions.corpus import Corpus
from semlens.captions.frequencies import Frequencies
from semlens.captions.inputs import File, References, System, aligned, by_id, gathered
from semlens.captions.metrics import Names, Scorer, Stored, metric_names
from semlens.captions.resampling import RESAMPLES, Resampler, interval
from semlens.core import InputError

_log = logging.getLogger("semlens")


def caption_score(
    candidates: System,
    references: References = None,
    *,
    metrics: Names = None,
    frequencies: Stored = None,
    intervals: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> dict[str, Any]:
    """Score captions, given as files, as lists, or as dictionaries by id. The options are `semlens caption score`'s.

    Returns `corpus`, `items` and their `ids`; with `lens` also `explanations`, and if asked for, `intervals`.

    >>> caption_score(["A dog runs fast."], [["A dog is running.", "Two dogs run."]], metrics="rouge_l")["corpus"]
    {'rouge_l': 0.5}
    """
    names, found = metric_names(metrics), gathered(candidates, references)
    scorer = Scorer(corpus := Corpus(found.candidates, found.references), frequencies, device, progress)
    resampler = Resampler(corpus.images, resamples, seed) if intervals else None
    if metrics is None and frequencies is None and corpus.is_one_image:
        _log.warning("cider is left out. %s", overlap.ONE_IMAGE)
        names.remove("cider")
    scores = [scorer[name] for name in names]
    result: dict[str, Any] = {"corpus": {name: scorer[name].total() for name in names}}
    if resampler:
        result["intervals"] = dict(zip(names, map(interval, resampler.totals(scores)), strict=True))
    rows = zip(*(each.items.tolist() for each in scores), strict=True)
    result |= {"items": [dict(zip(names, row, strict=True)) for row in rows], "ids": found.ids}
    return result | ({"explanations": scorer.explanations} if "lens" in names else {})


def caption_compare(
    first: System,
    second: System,
    references: References = None,
    *,
    metrics: Names = None,
    frequencies: Stored = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> dict[str, Any]:
    """For each metric, two systems' scores on the same images, the second less the first, its interval and p-value."""
    names = metric_names(metrics)
    one, other = aligned({"the first system": gathered(first, references), "the second": gathered(second, references)})
    # As one corpus, so that the references are worked on once. Each comes twice, which CIDEr's weights must not see.
    corpus, size = Corpus(one.candidates + other.candidates, one.references * 2), len(one.ids)
    resampler, found = Resampler(corpus.images[:size], resamples, seed), dict[str, dict[str, float | None]]()
    if "cider" in names and frequencies is None:
        frequencies = Frequencies.count(one.references)
    scores = list(map(Scorer(corpus, frequencies, device, progress).__getitem__, names))
    firsts, seconds = ([each.part(span) for each in scores] for span in (slice(size), slice(size, None)))
    gaps = resampler.totals(seconds) - resampler.totals(firsts)
    for name, a, b, gap, p in zip(names, firsts, seconds, gaps, resampler.p_values(scores).tolist(), strict=True):
        found[name] = {"first": a.total(), "second": b.total(), "difference": b.total() - a.total()}
        found[name] |= {**interval(gap), "p_value": p}
    return {"candidates": size, "images": resampler.size, "metrics": found}


def caption_frequencies(references: References, out: File | None = None) -> Frequencies:
    """Count the images whose references have each n-gram, and save that to `out` if it is given."""
    if out is not None and Path(out).exists():
        try:
            Frequencies.load(out)
        except InputError as error:
            raise InputError(f"--out {out} exists, and holds no frequencies. Choose another.") from error
    frequencies = Frequencies.count(list(by_id(references, need_ids=False).values()))
    if out is not None:
        frequencies.save(out)
    return frequencies
