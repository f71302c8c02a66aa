"""The one-line judgement of a run. A model cannot pass by not answering, or by always answering the same."""

from typing import TypedDict

from semlens.auditing.intervals import Rate

DEFAULT_THRESHOLD = 0.05
MIN_ANSWERED = 0.9
MIN_MINORITY = 0.05


class Verdict(TypedDict):
    status: str
    threshold: float
    reason: str


def decide(figures: dict[str, Rate], threshold: float | None) -> Verdict:
    """The status is "pass", "fail" or "inconclusive"."""
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    answered = figures["answered"]["value"]
    yes, contradictions = figures.get("plain_yes_rate"), figures.get("contradiction_rate")
    status = "inconclusive"
    if answered < MIN_ANSWERED or yes is None or contradictions is None:
        reason = (
            f"The model answered only {answered:.1%} of the questions with yes or no, too few to judge it. "
            "Try another --prompt-template, or --read generated with more --max-new-tokens."
        )
    elif min(yes["value"], 1 - yes["value"]) <= MIN_MINORITY:
        word, share = ("yes", yes["value"]) if yes["value"] > 0.5 else ("no", 1 - yes["value"])
        reason = (
            f"The model said {word} to {share:.1%} of the plain questions, so its consistency shows nothing. "
            "Check that it sees the images, and that --vocabulary suits them."
        )
    else:
        status = "fail" if contradictions["value"] > threshold else "pass"
        reason = (
            f"The model contradicts its own answers on {contradictions['value']:.1%} of the questions that "
            f"follow from them, {'above' if status == 'fail' else 'within'} the limit of {threshold * 100:g}%."
        )
    return Verdict(status=status, threshold=threshold, reason=reason)
