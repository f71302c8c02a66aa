"""A stand-in for the model that only counts what it is asked."""

import zlib
from collections.abc import Sequence

from semlens.models import Answer, ModelInfo, OpenQuestion


class Counting:
    """It says yes to about half of the questions, or with `reluctant` to none, which makes screening longest."""

    engine = "none"

    def __init__(self, served: bool, reluctant: bool) -> None:
        self.info = ModelInfo("dry run", "", "{question}", served=served)
        self.requests = 0
        self._reluctant = reluctant

    def look(self, image: object) -> "Counting":
        return self

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        self.requests += len(questions)
        return [Answer(0.0 if self._reluctant else float(zlib.crc32(text.encode()) & 1)) for text in questions]

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        self.requests += len(questions)
        return ["A"] * len(questions)

    def suggest(self, names: Sequence[str], count: int) -> None:
        return None
