"""How well metrics agree with people's judgements of captions."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from semlens.captions.corpus import Corpus, Floats, Ints, numbered
from semlens.captions.inputs import File
from semlens.captions.metrics import USUAL, Scorer, Stored, metric_names
from semlens.captions.resampling import Resampler, interval
from semlens.core import InputError
from semlens.formats.caption_ratings import Judgements, read_judgements
from semlens.models.function import import_function

type Metric = Callable[[list[str], list[list[str]]], Sequence[float]]
# The figures of some scores, with each item taken so many times.
type _Figures = Callable[[Ints], dict[str, float]]


def caption_correlate(
    file: File,
    *,
    metrics: str | Iterable[str | Metric] | None = None,
    columns: str | Iterable[str] = (),
    frequencies: Stored = None,
    resamples: int = 200,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> dict[str, Any]:
    """Correlate metrics with the ratings in a file, or count how often they choose its better caption of two.

    A metric is a name, a function of the candidates and their references, or `file.py:function`. `columns` name scores
    that the file holds. Each figure has a `value`, and the `low` and `high` ends of its 95% interval.
    """
    listed = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else list(columns)
    chosen = _chosen((() if listed else USUAL) if metrics is None else metrics)
    if both := chosen.keys() & listed:
        raise InputError(f"{min(both)!r} is in both --metrics and --columns. Rename the column.")
    judged = read_judgements(Path(file), listed)
    items, figures = judged.items, _correlations if judged.ratings else _accuracies
    if len(given := {rating for own in judged.ratings for rating in own}) == 1:
        raise InputError(f"Every rating is {given.pop():g}, so nothing can correlate with them. Check the column.")
    scorer = Scorer(Corpus(items.candidates, items.references), frequencies, device, progress)
    resampler = Resampler(scorer.corpus.images, resamples, seed)
    scores = {name: np.array(own) for name, own in judged.columns.items()}
    for name, metric in chosen.items():
        scores[name] = scorer[name].items if metric is None else _called(name, metric, judged)
    results = {name: _with_intervals(figures(judged, own), len(own), resampler) for name, own in scores.items()}
    counts = {"ratings": sum(map(len, judged.ratings))} if judged.ratings else {"pairs": len(judged.categories)}
    return {"candidates": len(items.ids), "images": resampler.size, **counts, "metrics": results}


def _with_intervals(figures: _Figures, size: int, resampler: Resampler) -> dict[str, dict[str, float | None]]:
    with warnings.catch_warnings(action="ignore"):  # A resample may lack a category.
        values, others = figures(np.ones(size, np.int64)), list(map(figures, resampler))
    return {
        key: {"value": value if np.isfinite(value) else None, **interval(np.array([each[key] for each in others]))}
        for key, value in values.items()
    }


def _chosen(metrics: str | Iterable[str | Metric]) -> dict[str, Metric | None]:
    chosen: dict[str, Metric | None] = {}
    for metric in metrics.split(",") if isinstance(metrics, str) else metrics:
        if callable(metric):
            name = getattr(metric, "__name__", type(metric).__name__)
            chosen[f"{name} {len(chosen) + 1}" if name in chosen else name] = metric
        elif ":" in metric:
            chosen[metric.strip()] = import_function(metric.strip(), "--metrics", "candidates, references")
        else:
            chosen |= dict.fromkeys(metric_names([metric]))
    return chosen


def _called(name: str, metric: Metric, judged: Judgements) -> Floats:
    given = metric(list(judged.items.candidates), list(map(list, judged.items.references)))
    try:
        scores = np.array([float(score) for score in given])
    except TypeError, ValueError:
        scores = np.empty(0)
    if len(scores) != len(judged.items.ids) or not np.isfinite(scores).all():
        raise InputError(f"{name} returned {given!r:.80}. Return a finite number for each candidate, in a list.")
    return scores


def _correlations(judged: Judgements, scores: Floats) -> _Figures:
    """Every rating is a point of its own, as in the published figures for Flickr8k. They are sorted only once."""
    owners = np.repeat(np.arange(len(judged.ratings)), list(map(len, judged.ratings)))
    points = np.stack([scores[owners], np.concatenate(judged.ratings)])
    order = np.lexsort(points[::-1])
    owners, points = owners[order], points[:, order]
    levels = [np.unique(own, return_inverse=True)[1] for own in points]

    def figures(times: Ints) -> dict[str, float]:
        weights = times[owners]
        ties, size = [np.bincount(own, weights) for own in levels], float(weights.sum())
        if (kinds := min(map(np.count_nonzero, ties))) < 2:
            return dict.fromkeys(("tau_c", "tau_b", "pearson", "spearman"), np.nan)
        ranks = np.stack([(np.cumsum(sizes) - sizes / 2)[own] for sizes, own in zip(ties, levels, strict=True)])
        tau_b = float(stats.kendalltau(*(own.repeat(weights) for own in reversed(levels))).statistic)
        # Both taus are the concordant less the discordant pairs, over different totals.
        untied = np.sqrt(np.prod([size**2 - sizes @ sizes for sizes in ties]))
        found = {"tau_c": float(tau_b * untied / size**2 * kinds / (kinds - 1)), "tau_b": tau_b}
        return found | {"pearson": _pearson(points, weights), "spearman": _pearson(ranks, weights)}

    return figures


def _pearson(points: Floats, weights: Ints) -> float:
    spread = np.cov(points, fweights=weights)
    return float((spread[0, 1] / np.sqrt(spread.diagonal()).prod()).clip(-1, 1))


def _accuracies(judged: Judgements, scores: Floats) -> _Figures:
    """A tie counts for half."""
    names, categories = numbered(judged.categories)

    def figures(times: Ints) -> dict[str, float]:
        right = (np.sign(scores[::2] - scores[1::2]) + 1) / 2 * times[::2]
        each = np.bincount(categories, right) / np.bincount(categories, times[::2])
        named = {f"accuracy {name}": rate for name, rate in zip(names, each.tolist(), strict=True) if names[1:]}
        return {"accuracy": float(right.sum() / times[::2].sum())} | named

    return figures
