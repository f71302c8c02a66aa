"""What every reader returns."""

from dataclasses import dataclass
from pathlib import Path

from semlens.core import Scene


@dataclass(frozen=True, slots=True)
class Sample:
    """One image: its name in results, its file, and its scene if it has labels."""

    name: str
    path: Path
    scene: Scene | None = None


@dataclass(frozen=True, slots=True)
class Dataset:
    """`images` is the folder that the samples' names are relative to."""

    kind: str
    images: Path
    samples: list[Sample]
