"""Scoring the choices of a question, in several orders, since a model favours some places in a list."""

from collections import Counter

from semlens.models import OpenQuestion, View, read_words, weigh

_ORDERS = 4


def scored(view: View, question: OpenQuestion) -> dict[str, float]:
    """Each choice's share of the probability that the model puts on any of them. Empty if it picks none."""
    options, orders = question.options, min(len(question.options), _ORDERS)
    shifts = (len(options) * turn // orders for turn in range(orders))
    rotated = [OpenQuestion(question.text, (*options[shift:], *options[:shift])) for shift in shifts]
    totals = Counter[str]()
    for asked, replies in zip(rotated, weigh(view, rotated), strict=True):
        chosen = [(option, share) for text, share in replies if (option := read_words(asked, text))]
        for option, share in chosen:
            totals[option] += share / sum(own for _, own in chosen)  # type: ignore[assignment]
    return {option: round(totals[option] / totals.total(), 6) for option in options} if totals else {}
