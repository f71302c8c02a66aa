"""How figures and probe families are named to people, in the terminal and in the report."""

from collections.abc import Mapping
from typing import Any

from semlens.probes import KINDS, generator

FIGURES = {
    "contradiction_rate": "Contradictions",
    "plain_accuracy": "Accuracy, plain",
    "composed_accuracy": "Accuracy, composed",
    "vqa_accuracy": "VQA accuracy",
    "accuracy_with_both": "Right with image and passage",
    "accuracy_without_image": "Right without the image",
    "accuracy_without_passage": "Right without the passage",
    "same_without_image": "Same answer without the image",
    "same_without_passage": "Same answer without the passage",
    "plain_yes_rate": "Says yes, plain",
    "composed_yes_rate": "Says yes, composed",
    "equivalents_differ": "Equivalents differ",
    "repeat_noise": "Repeat noise",
    "answered": "Answered",
}
_LISTED_TYPES = 100


def about(kind: str) -> str:
    return generator(kind).ABOUT if kind in KINDS else ""


def family_titles(kind: str) -> Mapping[str, tuple[str, str]]:
    return generator(kind).FAMILIES if kind in KINDS else {}


def families(kind: str, probe: Mapping[str, Any], figure: str) -> list[tuple[str, str, Any]]:
    """The title, explanation and figures of each family that has `figure`, in its generator's order."""
    titles, found = {"plain": ("Plain", ""), **family_titles(kind)}, probe["families"]
    return [(*titles[name], found[name]) for name in titles if figure in found.get(name, ())]


def plain_kinds(result: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The kinds with labelled plain questions, unless that would only repeat the run's plain accuracy."""
    kinds = [(kind, probe) for kind, probe in result["probes"].items() if "plain_accuracy" in probe["figures"]]
    return kinds if any(kind not in ("logic", "options", "given") for kind, _ in kinds) else []


def types(result: Mapping[str, Any]) -> list[tuple[str, list[tuple[str, Any]]]]:
    """Each way to sort the user's questions that tells any apart, coarsest first, with its commonest values."""
    ways = sorted(result.get("types", {}).items(), key=lambda way: len(way[1]))
    return [
        (name, sorted(values.items(), key=lambda item: -item[1]["vqa_accuracy"]["images"])[:_LISTED_TYPES])
        for name, values in ways
        if len(values) > 1
    ]


def repaired_score(figures: Mapping[str, Any], figure: str) -> float | None:
    """A figure after repair, where repair can change it."""
    rate = figures.get(f"repaired_{figure}")
    return None if rate is None else float(rate["value"])


def constant_score(figures: Mapping[str, Any], word: str, figure: str) -> float | None:
    """What a model that always says `word` would get on `figure`."""
    if figure.endswith("yes_rate"):
        return float(word == "yes")
    if figure in ("answered", "equivalents_differ", "repeat_noise"):
        return float(figure == "answered")
    rate = figures.get(f"always_{word}_{figure}")
    return None if rate is None else float(rate["value"])


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def interval(rate: Mapping[str, float]) -> str:
    return f"{rate['low'] * 100:.1f} to {rate['high'] * 100:.1f}"
