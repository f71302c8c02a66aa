"""GQA questions."""

from pathlib import Path

import msgspec

from semlens.core import InputError
from semlens.formats.cells import Scalar, as_text, as_types
from semlens.formats.dataset import Dataset, Question
from semlens.formats.listing import Listing, check_count, checked


class _Types(msgspec.Struct, gc=False):
    structural: str | None = None
    semantic: str | None = None
    detailed: str | None = None


class _Entry(msgspec.Struct, gc=False, rename="camel"):
    image_id: int | str
    question: str
    answer: Scalar = None
    types: _Types | None = None


def read_gqa_questions(path: Path, entries: dict[str, msgspec.Raw], images: Path | None) -> Dataset:
    check_count(len(entries), path)
    listing, decoder = Listing(path), msgspec.json.Decoder(_Entry)
    for key, raw in entries.items():
        place = f"{path}, question {key!r}"
        try:
            entry = decoder.decode(raw)
        except ValueError as error:
            raise InputError(f"{place}: {error}. Correct that entry.") from error
        t, answer = entry.types or _Types(), as_text(entry.answer)
        types = as_types(
            ("structural type", t.structural), ("semantic type", t.semantic), ("detailed type", t.detailed)
        )
        question = Question(as_text(entry.question), (answer,) if answer else (), (), key, types)
        listing.add(f"{entry.image_id}.jpg", checked(question, place))
    return listing.dataset("GQA questions", images)
