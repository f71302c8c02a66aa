"""The files of `--batch`: JSON Lines, with paths that start from the file's folder."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from semlens.core import InputError
from semlens.formats.cells import as_file_name, as_text, reading
from semlens.formats.columns import columns_of, lacking
from semlens.formats.dataset import Question, Sample
from semlens.formats.json_records import open_json
from semlens.formats.listing import check_count, checked
from semlens.formats.locating import holds
from semlens.formats.records import questions_in
from semlens.formats.text import read_text

_LISTED_MISSING = 10


class Item(NamedTuple):
    """`image` is the name, or the names, as written, and `id` is None if the record has none."""

    image: str | list[str]
    paths: tuple[Path, ...]
    question: Question
    id: object


def read_batch(path: Path) -> list[Item]:
    """Every record, in order. Any that cannot be asked is an error, so that results line up with records."""
    items, files = [], dict[str, Path]()
    for number, record in enumerate(open_json(path, read_text(path))[1], 1):
        check_count(number, record.place)
        with reading(record.place):
            columns = columns_of(tuple(record.cells))
            if not (columns.images and columns.question):
                raise InputError(f"{record.place}: {lacking(tuple(record.cells), captions=False)}")
            cells = [record.cells[name] for name in columns.images[: None if columns.several_images else 1]]
            names = [as_text(own) for cell in cells if cell for own in (cell if isinstance(cell, list) else [cell])]
            checked_question(as_text(record.cells[columns.question]), record.place)
            question, _ = next(questions_in(record, replace(columns, answers=(), types=())))
            paths = tuple(_beside(path, as_file_name(name, "")) for name in names or [""])
            files |= dict(zip(names or [""], paths, strict=True))
            items.append(Item(names[0] if len(names) == 1 else names, paths, question, record.cells.get(columns.id)))
    if not items:
        raise InputError(f'{path} is empty. Write a line {{"image": ..., "question": ...}} for each question.')
    if missing := [name for name, file in files.items() if not Sample(name, file).exists()]:
        listed = ", ".join(map(repr, missing[:_LISTED_MISSING])) + ", ..." * (len(missing) > _LISTED_MISSING)
        raise InputError(f"{path}: missing images ({len(missing):,}): {listed}. Paths start from that file's folder.")
    return items


def _beside(path: Path, name: str) -> Path:
    """Or else in images/ there, as for an audit."""
    inner = path.parent / "images"
    return (inner if not holds(path.parent, name) and holds(inner, name) else path.parent) / name


class Told(NamedTuple):
    """What `describe` is asked of one picture or video. `name` is its path as it was written."""

    name: str | None
    path: Path | None
    caption: str | None = None
    question: str | None = None


def batch_records(path: Path, example: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and the plainly named cells of each record. There is at least one."""
    number = 0
    for number, record in enumerate(open_json(path, read_text(path), example)[1], 1):
        check_count(number, record.place)
        yield record.place, record.plain
    if not number:
        raise InputError(f"{path} is empty. Write a line {example} for each item.")


def read_told(path: Path, with_texts: bool) -> list[Told]:
    """Only `with_texts` do a record's caption and question count. All the files exist."""
    items, example = list[Told](), '{"image": ...} or {"video": ...}'
    for place, cells in batch_records(path, example):
        texts = [cells.get(name) or None if with_texts else None for name in ("caption", "question")]
        if not all(isinstance(text, str | None) for text in texts):
            raise InputError(f"{place}: give one caption and one question, each as text.")
        with reading(place):
            caption, question = (as_text(text) or None for text in texts)
        if not (value := cells.get("video") or cells.get("image")) and not caption:
            raise InputError(f"{place} has no image. Write each record as {example}.")
        named = _located(path, place, value) if value else [(None, None)]
        items += (Told(name, file, caption, question) for name, file in named)
    return items


def read_field(path: Path, *names: str) -> list[tuple[str, Any]]:
    """The place of each record, and its value under the first of these names that it has."""
    example, found = f'{{"{names[0]}": ...}}', []
    for place, cells in batch_records(path, example):
        if not (value := next((cells[name] for name in names if name in cells), None)):
            raise InputError(f"{place} has no {names[0]}. Write each record as {example}.")
        found.append((place, value))
    return found


def read_image_lists(path: Path, *names: str) -> list[list[tuple[str, Path]]]:
    """The images of each record, as written and as files. All of them exist."""
    return [_located(path, place, value) for place, value in read_field(path, *names)]


def _located(path: Path, place: str, value: Any) -> list[tuple[str, Path]]:
    written = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in written):
        raise InputError(f"{place}: {value!r:.60} is no file name. Give each image's path as text.")
    with reading(place):
        files = [(name, _beside(path, as_file_name(name, ""))) for name in written]
    if missing := next((name for name, file in files if not Sample(name, file).exists()), None):
        raise InputError(f"{place}: the image {missing!r:.200} is missing. Paths start from that file's folder.")
    return files


def checked_question(text: str, place: str = "QUESTION") -> str:
    if not text.strip():
        raise InputError(f"{place}: the question is empty. Type one.")
    return checked(Question(text), place).text
