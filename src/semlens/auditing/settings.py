"""The settings of an audit, and the rule that a run folder belongs to one audit only."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from semlens.core import YES_NO, InputError, RunError
from semlens.formats import Dataset
from semlens.language import WORDINGS
from semlens.probes import GENERATORS, choices

MAX_QUESTIONS_PER_IMAGE = 1000


@dataclass(frozen=True)
class Settings:
    """Together with the input and the model, these decide which questions are asked."""

    probes: list[str]
    questions_per_image: int
    wording: str
    seed: int
    limit: int | None
    vocabulary: list[str] | None
    repair: bool

    def __post_init__(self) -> None:
        if not (least := 2 * len(self.probes)) <= self.questions_per_image <= MAX_QUESTIONS_PER_IMAGE:
            raise InputError(
                f"--questions-per-image is {self.questions_per_image}. Give {least} to {MAX_QUESTIONS_PER_IMAGE}."
            )
        if self.wording not in WORDINGS:
            raise InputError(f"--wording cannot be {self.wording!r}. Choose from: {', '.join(WORDINGS)}.")
        if self.limit is not None and self.limit < 1:
            raise InputError(f"--limit is {self.limit}. Give the number of images to audit, 1 or more.")


def probe_kinds(asked: str | Iterable[str] | None, dataset: Dataset) -> list[str]:
    """The kinds asked for, or else those that have something to work on."""
    kinds = {choices(question) for sample in dataset.samples for question in sample.questions if question.options}
    has_options = bool(kinds - {YES_NO})
    if asked is None:
        all_have = has_options and YES_NO not in kinds and all(q.options for s in dataset.samples for q in s.questions)
        return ["options"] if all_have else ["logic", "options"] if has_options else ["logic"]
    names = list(
        dict.fromkeys(kind.strip().lower() for kind in (asked.split(",") if isinstance(asked, str) else asked))
    )
    for kind in names or ("",):
        if kind not in GENERATORS:
            raise InputError(f"--probes has no kind {kind!r}. Choose from: {', '.join(GENERATORS)}.")
    if "options" in names and not has_options:
        raise InputError("--probes options needs multiple-choice questions, and the input has none. Leave it out.")
    return names


def check_same_run(out: object, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    """Refuse settings that differ from the stored ones. Only `repair` may change, and `limit` may grow."""
    changed = [name for name in stored if name not in ("limit", "repair") and stored[name] != asked.get(name)]
    if (asked["limit"] or math.inf) < (stored["limit"] or math.inf):
        changed.append("limit")
    if changed:
        name = changed[0]
        raise RunError(
            f"{out} holds another run: its {name.replace('_', ' ')} is {stored[name]!r:.200}, not "
            f"{asked.get(name)!r:.200}. Choose another --out, or repeat that run's settings to continue it."
        )
