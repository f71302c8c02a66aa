"""Scoring the choices of a question, in several orders, since a model favours some places in a list."""

from collections import defaultdict

from semlens.models import OpenQuestion, read_words
from semlens.models.orders import rotations
from semlens.reasoning.repair import ConsistentView


def scored(view: ConsistentView, question: OpenQuestion) -> tuple[dict[str, float], str | None]:
    """Each choice's share of the probability that the model puts on any of them, or else none and what it said."""
    options = question.options
    if sorted(map(str.lower, options)) == ["no", "yes"]:
        [answer] = view.unrepaired.ask([question.text])
        if (yes := answer.probability) is None:
            return {}, answer.text
        return {own: round(yes if own.lower() == "yes" else 1 - yes, 6) for own in options}, None
    rotated = list(rotations(question).values()) or [question]
    weighed, totals = view.weigh(rotated), defaultdict[str, float](float)
    for asked, replies in zip(rotated, weighed, strict=True):
        chosen = [(option, share) for text, share in replies if (option := read_words(asked, text))]
        for option, share in chosen:
            totals[option] += share / sum(own for _, own in chosen)
    if not (total := sum(totals.values())):
        return {}, next((text for text, _ in weighed[0]), None)
    return {option: round(totals[option] / total, 6) for option in options}, None
