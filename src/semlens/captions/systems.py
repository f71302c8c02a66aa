"""SMURF's system analysis: where each system's captions lie in meaning and style, beside people's."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from semlens.captions import smurf
from semlens.captions.corpus import Corpus, Floats
from semlens.captions.inputs import File, References, System, aligned, gathered
from semlens.captions.metrics import Scorer
from semlens.core import InputError
from semlens.formats.candidates import Candidates
from semlens.runtime.files import write_file

_DEVIATIONS = 1.15
_SEEDS, _GOLDEN_ANGLE = 100_000, np.pi * (3 - 5**0.5)
_DRAWN = 400
_FORMATS = (".png", ".svg", ".pdf")

type Systems = Sequence[File] | Mapping[str, System]


def caption_systems(
    systems: Systems,
    references: References = None,
    *,
    names: str | Sequence[str] | None = None,
    plot: File | None = None,
    device: str = "auto",
    progress: bool = True,
) -> dict[str, Any]:
    """Set systems beside the first, which is people's captions. A single file may hold those of `names` in turn.

    Each gets its mean scores, the `overlap` of its ellipse with the first one's, and its summed `grammar_penalty`.
    """
    if plot is not None and (Path(plot).suffix.lower() not in _FORMATS or not Path(plot).parent.is_dir()):
        raise InputError(f"--plot is {plot}. Give a PNG, SVG or PDF file in a folder that exists.")
    named = _named(systems, references, [n.strip() for n in names.split(",")] if isinstance(names, str) else names)
    found = aligned(named)
    corpus = Corpus([text for system in found for text in system.candidates], found[0].references * len(found))
    scorer = Scorer(corpus, None, device, progress)
    scores = {name: scorer[name].items.reshape(len(found), -1) for name in ("sparcs", "mima", "spurts", "smurf")}
    points = np.stack([smurf.standardised(name, scores[name]) for name in ("sparcs", "spurts")], -1)
    results = {
        name: {
            **{metric: float(values[place].mean()) for metric, values in scores.items()},
            "overlap": overlap(points[place], points[0]),
            "grammar_penalty": float(smurf.grammar_penalty(scores["mima"][place]).sum()),
        }
        for place, name in enumerate(named)
    }
    if plot is not None:
        _draw(points, results, Path(plot))
    return {"candidates": len(found[0].ids), "systems": results}


def overlap(points: Floats, others: Floats) -> float | None:
    """The share of the points' ellipse that lies in the others'. None if either has no area."""
    if min(abs(np.linalg.det(_radii(each))) for each in (points, others)) < 1e-6:
        return None
    # A sunflower's seeds cover the disc evenly.
    seeds = np.arange(_SEEDS) + 0.5
    covering = points.mean(0) + np.sqrt(seeds / _SEEDS)[:, None] * _directions(seeds * _GOLDEN_ANGLE) @ _radii(points)
    return float((np.linalg.norm((covering - others.mean(0)) @ np.linalg.inv(_radii(others)), axis=1) <= 1).mean())


def _radii(points: Floats) -> Floats:
    """The two semi-axes of the covariance ellipse, as rows."""
    variances, axes = np.linalg.eigh(np.cov(points.T))
    return np.asarray(_DEVIATIONS * np.sqrt(variances.clip(min=0))[:, None] * axes.T)


def _directions(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _named(systems: Systems, references: References, names: Sequence[str] | None) -> dict[str, Candidates]:
    keyed = systems.items() if isinstance(systems, Mapping) else [(str(file), file) for file in systems]
    names, found = names or [name for name, _ in keyed], [gathered(system, references) for _, system in keyed]
    if len(found) == 1 and (step := len(names)) > 1:
        [whole] = found
        ids = whole.ids if whole.named else [str(place // step + 1) for place in range(len(whole.ids))]
        found = [Candidates(ids[i::step], whole.candidates[i::step], whole.references[i::step]) for i in range(step)]
    if not 2 <= len(found) == len(names) == len(set(names)):
        raise InputError("Give people's captions and then each system's, and with --names a different name for each.")
    if len(found[0].ids) < 3:
        raise InputError(f"An ellipse needs 3 captions or more of each system, and there are {len(found[0].ids)}.")
    return dict(zip(names, found, strict=True))


def _draw(points: Floats, results: Mapping[str, Mapping[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(7.5, 6), layout="constrained")
    axes, lines, labels = figure.subplots(), [], []
    for place, (own, (name, result)) in enumerate(zip(points, results.items(), strict=True)):
        colour = f"C{place - 1}" if place else "black"
        drawn = own[:: len(own) // _DRAWN + 1]
        axes.scatter(drawn[:, 0], drawn[:, 1], s=5, color=colour, alpha=0.18, linewidths=0)
        axes.plot(*own.mean(0), "+", color=colour, markersize=10)
        outline = own.mean(0) + _directions(np.linspace(0, 2 * np.pi, 200)) @ _radii(own)
        lines += axes.fill(*outline.T, fill=False, color=colour, linewidth=2, linestyle="-" if place else "--")
        inside = f": {result['overlap']:.1%} inside" if place and result["overlap"] is not None else ""
        labels.append(name.replace("$", r"\$") + inside)
    axes.legend(lines, labels, title=f"Ellipses at {_DEVIATIONS} standard deviations")
    axes.set(xlabel="Meaning: SPARCS, standardised", ylabel="Style: SPURTS, standardised")
    axes.grid(alpha=0.3)
    figure.savefig(file := io.BytesIO(), format=path.suffix[1:].lower(), dpi=130)
    write_file(path, file.getvalue())
