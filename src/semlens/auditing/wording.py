"""How figures and probe families are named to people, in the terminal and in the report."""

from collections.abc import Mapping
from typing import Any

FIGURES = {
    "contradiction_rate": "Contradictions",
    "plain_accuracy": "Accuracy, plain",
    "composed_accuracy": "Accuracy, composed",
    "vqa_accuracy": "VQA accuracy",
    "plain_yes_rate": "Says yes, plain",
    "composed_yes_rate": "Says yes, composed",
    "equivalents_differ": "Equivalents differ",
    "repeat_noise": "Repeat noise",
    "answered": "Answered",
}
_LISTED_TYPES = 100

FAMILIES = {
    "not": ("Negation", "not A"),
    "and": ("And", "A and B, either perhaps negated"),
    "or": ("Or", "A or B, either perhaps negated"),
    "object": ("With a present object", "the second part is in the picture"),
    "absent_object": ("With an absent object", "the second part is plausible, but not there"),
    "de_morgan": ("De Morgan", "not both, neither"),
    "order": ("Swapped operands", "B and A, B or A"),
    "three_operands": ("Three operands", "A and B and C, (A or B) and C, ..."),
    "given": ("Composed by you", "your question, against its parts"),
    "rotated": ("Options rotated", "the same options in another order"),
}


def families(probe: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """A probe kind's composed families with their figures, in the order of `FAMILIES`."""
    return [(name, probe["families"][name]) for name in FAMILIES if name in probe["families"]]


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
