"""The file of `ask --batch`: JSON Lines of an image and a question."""

from pathlib import Path
from typing import NamedTuple

from semlens.core import InputError
from semlens.formats.cells import as_file_name, as_text
from semlens.formats.columns import columns_of, lacking
from semlens.formats.dataset import Question, Sample
from semlens.formats.json_records import open_json
from semlens.formats.listing import check_count, checked
from semlens.formats.text import read_text

_LISTED_MISSING = 10


class Item(NamedTuple):
    """`image` is the name as it was written, and `id` is None if the record has none."""

    image: str
    path: Path
    question: str
    id: object


def read_batch(path: Path) -> list[Item]:
    """Every record, in order. Any that cannot be asked is an error, so that results line up with records."""
    items = []
    for number, record in enumerate(open_json(path, read_text(path))[1], 1):
        check_count(number, record.place)
        try:
            columns = columns_of(tuple(record.cells))
            if not (columns.images and columns.question):
                raise InputError(f"{record.place}: {lacking(tuple(record.cells), captions=False)}")
            if columns.options or columns.option_columns:
                raise InputError(
                    f"{record.place}: ask takes no options. Write them in the question, or use semlens audit."
                )
            image, question = as_text(record.cells[columns.images[0]]), as_text(record.cells[columns.question])
            file = path.parent / as_file_name(image, "")
            items.append(Item(image, file, checked_question(question, record.place), record.cells.get(columns.id)))
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{record.place}: {error}.") from error
    if not items:
        raise InputError(f'{path} is empty. Write a line {{"image": ..., "question": ...}} for each question.')
    files = {item.image: item.path for item in items}
    if missing := [name for name, file in files.items() if not Sample(name, file).exists()]:
        listed = ", ".join(map(repr, missing[:_LISTED_MISSING])) + ", ..." * (len(missing) > _LISTED_MISSING)
        raise InputError(f"{path}: missing images ({len(missing):,}): {listed}. Paths start from that file's folder.")
    return items


def checked_question(text: str, place: str = "QUESTION") -> str:
    if not text.strip():
        raise InputError(f"{place}: the question is empty. Type one.")
    return checked(Question(text), place).text
