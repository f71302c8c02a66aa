"""Records to questions and captions: the one mapping behind JSON, CSV, TSV, Parquet and imagefolder metadata."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from semlens.core import InputError
from semlens.formats.captions import as_captions, describes
from semlens.formats.cells import as_answers, as_file_name, as_images, as_text, as_types, reading, untyped
from semlens.formats.choices import Choice, as_slots, settle
from semlens.formats.columns import Columns, columns_of, lacking, plain_names
from semlens.formats.dataset import Dataset, Question
from semlens.formats.listing import Listing, check_count, checked, optional
from semlens.formats.llava import exchanges, without_marker
from semlens.formats.spool import Embedded, Spool
from semlens.formats.vlmevalkit import SharedImages
from semlens.formats.vlqa import as_one_image, trailing_passage


class Record(NamedTuple):
    """`place` names the file and the row. The cells of a CSV file are not `typed`. File names start from `base`."""

    place: str
    cells: dict[str, object]
    typed: bool = True
    base: str = ""
    shard: Path | None = None

    @property
    def plain(self) -> dict[str, Any]:
        """The cells, by their names in lower case and with only letters and digits."""
        return {name: self.cells[spelled] for name, spelled in plain_names(self.cells)}


@dataclass(slots=True)
class _Row:
    image: str
    question: Question
    choices: tuple[Choice, ...]


def kind_of(kind: str, records: Iterator[Record]) -> tuple[str, Iterator[Record]]:
    """The same records, and "captions" in place of `kind` if most of the first hold those."""
    votes, seen = list[bool](), list[Record]()
    for record in islice(records, 20):
        seen.append(record)
        with suppress(ValueError):  # Reading the record will name the place.
            if (columns := columns_of(tuple(record.cells))).readable:
                if columns.complete and not columns.may_be_captions:
                    return kind, chain(seen, records)
                votes.append(describes(record.cells, columns))
    return "captions" if sum(votes) > len(votes) / 2 else kind, chain(seen, records)


def read_records(
    kind: str, path: Path, records: Iterable[Record], images: Path | None, near: Sequence[Path] = ()
) -> Dataset:
    """`near` are the first folders to look in for images, in place of the one that holds `path`."""
    listing = Listing(path, near or [path.parent, path.parent / "images" / path.name.partition(".")[0]])
    embedded, shared, rows = _EmbeddedImages(listing.embedded), SharedImages(), list[_Row]()
    unusable, usable, described = "", False, list[tuple[str, list[str]]]()
    for number, record in enumerate(records, 1):
        check_count(max(number, len(rows)), record.place)
        with reading(record.place):
            columns = columns_of(tuple(record.cells))
            usable = usable or columns.readable
            if not (usable or unusable):
                unusable = f"{record.place}: {lacking(tuple(record.cells))}"
            if columns.conversation and kind.startswith("JSON"):
                kind = "LLaVA"
            found = _images(record, columns)
            index = untyped(as_text(record.cells[columns.index])) if columns.index else ""
            image = ""
            if len(found) > 1 and (columns.vlqa or columns.passage.lower() == "passage"):
                with optional("an image that cannot be read", listing.left_out):
                    found = [as_one_image(found, record.base, path, images)]
                if len(found) > 1:
                    continue
            if len(found) == 1:
                name, data = found[0]
                label = f"index-{index}" if index else f"row-{number}"
                image = embedded.name(data, name, label) if data else as_file_name(name, record.base)
                # An image that a test shard has too must not pass for one to train on.
                if record.shard and listing.shards.get(image, Path("train")).name.startswith("train"):
                    listing.shards[image] = record.shard
            shared.note(record.place, index, image, inside=any(data for _, data in found))
            if image and kind == "captions":
                described.append((image, _captions(record, columns)))
                listing.left_out.update([] if described[-1][1] else ["no caption"])
            elif image:
                rows += (_Row(image, *asked) for asked in questions_in(record, columns))
                if columns.captions and columns.question not in columns.captions:
                    with optional("captions that cannot be read", listing.left_out):
                        described.append((image, _captions(record, columns)))
            else:
                listing.left_out["several images" if found else "no image"] += 1
    if unusable and not usable:
        raise InputError(unusable)

    meant, referred = iter(settle([choice for row in rows for choice in row.choices])), shared.resolved()
    for row in rows:
        question = (
            replace(row.question, answers=tuple(next(meant) for _ in row.choices)) if row.choices else row.question
        )
        if image := referred.get(row.image, row.image):
            listing.add(image, question)
        else:
            listing.left_out["several images"] += 1
    for written, captions in described:
        if captions and (image := referred.get(written, written)):
            listing.captions[image] += captions
    return listing.dataset(kind, images)


class _EmbeddedImages:
    """Gives each distinct image one name: its own if it has one that is free, or else that of its first row."""

    def __init__(self, by_name: dict[str, Embedded]) -> None:
        self._spool, self._by_name, self._names = Spool(), by_name, dict[Embedded, str]()

    def name(self, data: bytes, own: str, label: str) -> str:
        if (image := self._spool.keep(data)) not in self._names:
            name = own or label
            if name in self._by_name:
                name = f"{name} ({len(self._names) + 1})"
            self._names[image], self._by_name[name] = name, image
        return self._names[image]


def _images(record: Record, columns: Columns) -> list[tuple[str, bytes | None]]:
    forms = [found for column in columns.images if (found := as_images(record.cells[column]))]
    if columns.several_images or len(forms) < 2:
        return [image for found in forms for image in found]
    if columns.captions and {"filepath", "filename"} == set(columns.images):  # Karpathy's `filepath` is a folder.
        folder, name = (as_text(record.cells[column]) for column in ("filepath", "filename"))
        if "." not in folder:
            return [(f"{folder}/{name}", None)]
    best = next((found for found in forms if found[0][1]), forms[0])
    return [(name or next((found[0][0] for found in forms if found[0][0]), ""), data) for name, data in best]


def _captions(record: Record, columns: Columns) -> list[str]:
    return as_captions([record.cells[column] for column in columns.captions], record.place)


def questions_in(record: Record, columns: Columns) -> Iterator[tuple[Question, tuple[Choice, ...]]]:
    def cell(column: str) -> object:
        return record.cells[column] if column else None

    key = untyped(as_text(cell(columns.id))) or None
    types = as_types(*((kind, ", ".join(as_answers(cell(column), True))) for kind, column in columns.types))
    if columns.conversation:
        pairs = exchanges(cell(columns.conversation)) or [("", "")]
        for turn, (text, reply) in enumerate(pairs, 1):
            turn_key = f"{key}-{turn}" if key and len(pairs) > 1 else key
            question = Question(without_marker(text), (reply,) if reply else (), (), turn_key, types)
            yield checked(question, record.place), ()
        return

    text, passage = without_marker(as_text(cell(columns.question))), as_text(cell(columns.passage))
    if text and passage not in ("", "nan"):
        text = f"{passage}\n{text}"
    else:
        passage = trailing_passage(text) if columns.vlqa and not columns.passage else ""
    slots = as_slots([cell(column) for column in columns.option_columns]) if columns.option_columns else ()
    lettered = bool(slots) and columns.lettered
    if not slots and columns.options:
        slots = as_slots(cell(columns.options))
    answers: tuple[str, ...] = ()
    written = None
    for column in columns.answers:
        if answers := as_answers(written := cell(column), record.typed):
            break
    choices: tuple[Choice, ...] = ()
    if columns.vlqa and slots and answers and (number := untyped(answers[0])).isdecimal():
        if int(number) >= len(slots):
            raise ValueError(f"the answer is {number}, and the choices are numbered from 0 to {len(slots) - 1}")
        answers = (slots[int(number)],)
    elif slots and text:
        position = not isinstance(written, str) if record.typed else not lettered
        choices = tuple(Choice(record.place, answer, slots, lettered, position) for answer in answers)
    elif not record.typed and answers == (as_text(written),):
        answers = (untyped(answers[0]),)
    yield checked(Question(text, answers, tuple(filter(None, slots)), key, types, passage), record.place), choices
