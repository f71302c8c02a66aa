"""Questions and captions gathered by image, within the limits that all formats share."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from semlens.core import InputError
from semlens.formats.dataset import Dataset, Question, Sample
from semlens.formats.listed_options import with_listed_options
from semlens.formats.locating import holds, image_folder, usual_folders
from semlens.formats.spool import Embedded

MAX_QUESTIONS = 5_000_000
MAX_QUESTION_LENGTH = 4_000
MAX_OPTIONS = 26


def check_count(count: int, place: object) -> None:
    if count > MAX_QUESTIONS:
        raise InputError(f"{place}: over the limit of {MAX_QUESTIONS:,} questions. Split the input into parts.")


def checked(question: Question, place: str) -> Question:
    if len(question.options) > MAX_OPTIONS or len(question.options) == 1:
        raise InputError(f"{place}: a question takes 2 to {MAX_OPTIONS} options, not {len(question.options)}. Fix it.")
    for text in (question.text, *question.options):
        check_length(text, place)
    return question


def check_length(text: str, place: str) -> None:
    if len(text) > MAX_QUESTION_LENGTH:
        raise InputError(
            f"{place}: {text[:40]!r}... has {len(text):,} characters, over the limit of {MAX_QUESTION_LENGTH:,}. "
            "Shorten it."
        )


@contextmanager
def optional(reason: str, left_out: Counter[str]) -> Iterator[None]:
    """Around reading what the user did not ask for. A fault is counted, and the first of its kind is told."""
    try:
        yield
    except ValueError as error:
        if not left_out[reason]:
            logging.getLogger("semlens").warning("Passed over: %s", error)
        left_out[reason] += 1


class Listing:
    """What the file or folder at `path` asks or says about each image. `near` are the first folders to look in."""

    def __init__(self, path: Path, near: Sequence[Path] = (), prefixes: Sequence[str] = ("",)) -> None:
        self.path, self.near, self.prefixes = path, near, prefixes
        self.questions: defaultdict[str, list[Question]] = defaultdict(list)
        self.captions: defaultdict[str, list[str]] = defaultdict(list)
        self.embedded: dict[str, Embedded] = {}
        self.shards: dict[str, Path] = {}
        self.left_out = Counter[str]()

    def add(self, image: str, question: Question) -> None:
        if question.text:
            self.questions[image].append(with_listed_options(question))
        else:
            self.left_out["no question"] += 1

    def dataset(self, kind: str, images: Path | None) -> Dataset:
        listed, what = (self.captions, "caption") if kind == "captions" else (self.questions, "question")
        if not listed:
            reasons = "".join(f"; {reason}: {count:,}" for reason, count in self.left_out.items())
            raise InputError(f"{self.path} has no {what} about one image{reasons}. Give each an image and a text.")
        files = [name for name in listed if name not in self.embedded]
        folder, found = images or (self.path if self.path.is_dir() else self.path.parent), ""
        try:
            if files:
                usual = [*self.near, *usual_folders(self.path)]
                folder, found = image_folder(self.path, images, usual, files, self.prefixes)
        except InputError:
            if not self.embedded:
                raise

        samples = []
        for name in listed:
            questions, captions = tuple(self.questions.get(name, ())), tuple(dict.fromkeys(self.captions.get(name, ())))
            if len(self.prefixes) > 1:
                name = next((p for p in (found, *self.prefixes) if holds(folder, p + name)), found) + name
            embedded = self.embedded.get(name)
            path = self.shards.get(name, self.path) if embedded else folder / name
            samples.append(Sample(name, path, None, questions, embedded, captions))
        return Dataset(kind, folder, samples, dict(self.left_out))
