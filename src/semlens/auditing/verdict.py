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
    status, reason = _judge(figures, threshold)
    return Verdict(status=status, threshold=threshold, reason=reason)


def _judge(figures: dict[str, Rate], threshold: float) -> tuple[str, str]:
    answered, yes, found = figures["answered"], figures.get("plain_yes_rate"), figures.get("contradiction_rate")
    # Missing answers excuse nothing when the limit is broken even if they had all been consistent.
    fails_anyway = found is not None and found["count"] > threshold * answered["total"]
    if answered["value"] < MIN_ANSWERED and not fails_anyway:
        return "inconclusive", (
            f"The model answered only {answered['value']:.1%} of the questions readably, too few to judge it. "
            "The `text` in answers.jsonl shows what it said instead; another --prompt-template may help."
        )
    if found is None and (same := figures.get("same_without_image")):
        return "inconclusive", (
            f"Consistency was not measured. Without the image, the model gives the same answer to {same['value']:.1%} "
            f"of the questions, and without the passage to {figures['same_without_passage']['value']:.1%}."
        )
    if found is None:
        return "inconclusive", (
            "No answer follows from another, so consistency was not measured. "
            "That takes yes/no questions in English, or multiple-choice ones."
        )
    if (noise := figures.get("repeat_noise")) and threshold < found["value"] <= noise["value"]:
        return "inconclusive", (
            f"The server changes {noise['value']:.1%} of its answers when asked again, which may be all that the "
            f"{found['value']:.1%} of contradictions shows. Check that it honours a temperature of 0."
        )
    if yes and (share := max(yes["value"], 1 - yes["value"])) >= 1 - MIN_MINORITY:
        return "inconclusive", (
            f"The model said {'yes' if yes['value'] > 0.5 else 'no'} to {share:.1%} of the plain questions, so its "
            "consistency shows nothing. Check that it sees the images, and that --vocabulary suits them."
        )
    status, side = ("fail", "above") if found["value"] > threshold else ("pass", "within")
    return status, (
        f"The model contradicts its own answers on {found['value']:.1%} of the questions that follow from them, "
        f"{side} the limit of {threshold * 100:g}%."
    )
