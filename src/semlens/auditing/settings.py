"""The settings of an audit, and the rule that a run folder belongs to one audit only."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from semlens.core import RunError
from semlens.probes import Plan, check_draw

_LEAST_FOR_A_KIND = 16

_log = logging.getLogger("semlens")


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
    detector: str | None = None
    depth: str | None = None
    inpainter: str | None = None

    def __post_init__(self) -> None:
        check_draw(self.probes, self.questions_per_image, self.wording, self.limit)

    @classmethod
    def of(
        cls, plan: Plan, questions: int | None, usual: int, wording: str, seed: int, limit: int | None, repair: bool
    ) -> Settings:
        """An image gets that many `questions`, or else the `usual` number, or more if there are many kinds."""
        questions = max(usual, _LEAST_FOR_A_KIND * len(plan.kinds)) if questions is None else questions
        tools = plan.tools.detector, plan.tools.depth, plan.tools.inpainter
        return cls(plan.kinds, questions, wording, seed, limit, plan.vocabulary, repair, *tools)


def changes(stored: Mapping[str, Any], asked: Mapping[str, Any]) -> list[str]:
    """The settings that differ. transformers resizes with Pillow until torchvision is installed, which is no change."""

    def plain(name: str, value: Any) -> Any:
        return value.replace("Pil ", " ") if name == "model_preprocessing" and value else value

    return [name for name in stored if plain(name, stored[name]) != plain(name, asked.get(name))]


def check_same_run(out: object, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    """Refuse settings that differ from the stored ones. Only `repair` may change, and `limit` may grow."""
    # An older run lacks the settings that came later, which were then unset.
    stored = {name: None if value else value for name, value in asked.items()} | dict(stored)
    changed = [name for name in changes(stored, asked) if name not in ("limit", "repair")]
    if (asked["limit"] or math.inf) < (stored["limit"] or math.inf):
        changed.append("limit")
    if changed:
        name = changed[0]
        raise RunError(
            f"{out} holds another run: its {name.replace('_', ' ')} is {stored[name]!r:.200}, not "
            f"{asked.get(name)!r:.200}. Choose another --out, or repeat that run's settings to continue it."
        )
    if stored["model_preprocessing"] != asked["model_preprocessing"]:
        _log.warning("torchvision was installed or removed, so pictures are resized a little otherwise and asked anew.")
