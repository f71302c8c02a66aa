"""The settings of an audit, and the rule that a run folder belongs to one audit only."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from semlens.core import InputError, RunError
from semlens.language import WORDINGS
from semlens.probes import GENERATORS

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

    def __post_init__(self) -> None:
        for kind in self.probes or ("",):
            if kind not in GENERATORS:
                raise InputError(f"--probes has no kind {kind!r}. Choose from: {', '.join(GENERATORS)}.")
        if not (least := 2 * len(self.probes)) <= self.questions_per_image <= MAX_QUESTIONS_PER_IMAGE:
            raise InputError(
                f"--questions-per-image is {self.questions_per_image}. Give {least} to {MAX_QUESTIONS_PER_IMAGE}."
            )
        if self.wording not in WORDINGS:
            raise InputError(f"--wording cannot be {self.wording!r}. Choose from: {', '.join(WORDINGS)}.")
        if self.limit is not None and self.limit < 1:
            raise InputError(f"--limit is {self.limit}. Give the number of images to audit, 1 or more.")


def check_same_run(out: object, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    """Refuse settings that differ from the stored ones. Only `limit` may change, and only to grow."""
    changed = [name for name in stored if name != "limit" and stored[name] != asked.get(name)]
    if (asked["limit"] or math.inf) < (stored["limit"] or math.inf):
        changed.append("limit")
    if changed:
        name = changed[0]
        raise RunError(
            f"{out} holds another run: its {name.replace('_', ' ')} is {stored[name]!r:.200}, not "
            f"{asked.get(name)!r:.200}. Choose another --out, or repeat that run's settings to continue it."
        )
