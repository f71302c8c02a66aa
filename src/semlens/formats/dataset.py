"""What every reader returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from semlens.core import Scene
from semlens.formats.images import read_bytes
from semlens.formats.spool import Embedded


@dataclass(frozen=True, slots=True)
class Question:
    """One of the user's own questions, as typed.

    `answers` holds none, the one right answer, or one from each annotator. With `options`, the question is
    multiple choice, and an answer is the text of an option. `types` are pairs such as ("answer type", "number").
    `passage` is the part of the text that is to be read beside the picture.
    """

    text: str
    answers: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    id: str | None = None
    types: tuple[tuple[str, str], ...] = ()
    # Training runs are known by the repr of their questions, which holds the passage already.
    passage: str = field(default="", repr=False)

    @property
    def without_passage(self) -> str:
        return self.text.replace(self.passage, "", 1).strip()


@dataclass(frozen=True, slots=True)
class Sample:
    """One image: its name in results, its file, and its scene, questions or captions if it has any.

    An image that came inside a table is `embedded`, and `path` is then the table's.
    """

    name: str
    path: Path
    scene: Scene | None = None
    questions: tuple[Question, ...] = ()
    embedded: Embedded | None = None
    captions: tuple[str, ...] = ()

    def exists(self) -> bool:
        return self.embedded is not None or os.path.isfile(self.path)  # noqa: PTH113 (Path raises on long names)

    def read(self) -> bytes:
        """The bytes of the image file. Raises `ImageError`."""
        return read_bytes(self.path) if self.embedded is None else self.embedded.read()


@dataclass(frozen=True, slots=True)
class Dataset:
    """`images` is the folder that the samples' names are relative to.

    `left_out` counts the records that were passed over, by reason.
    """

    kind: str
    images: Path
    samples: list[Sample]
    left_out: dict[str, int] = field(default_factory=dict)
