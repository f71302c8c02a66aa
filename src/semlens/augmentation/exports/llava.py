"""LLaVA's training conversations: a JSON list for each split, with one exchange a record."""

from collections.abc import Mapping, Sequence

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.rows import Row, prompt, reply, row_of
from semlens.augmentation.exports.writer import Writer


class Llava(Writer):
    def _write(self, split: str, examples: Sequence[Example], files: Mapping[str, bytes]) -> None:
        self._save_all(files)
        self._add_items(f"{split}.json", list(map(_record, examples)))

    def _finish(self, splits: Sequence[str]) -> None:
        for stream in self._streams.values():
            stream.write(b"\n]\n")


def _record(example: Example) -> Row:
    """LLaVA passes over `question` and `answer`. An audit reads them, and so gets no instruction twice."""
    row = row_of(example)
    turns = [
        {"from": "human", "value": f"<image>\n{prompt(example)}"},
        {"from": "gpt", "value": reply(example, example.answer)},
    ]
    return {"id": row.pop("id"), "image": row.pop("file_name"), "conversations": turns, **row}
