"""The VQA challenge's files: questions, annotations, and images named by number."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.rows import Row, listed, row_of
from semlens.augmentation.exports.writer import Writer
from semlens.core.probe import YES_OR_NO


class Vqa(Writer):
    def __init__(self, folder: Path, splits: Sequence[str]) -> None:
        super().__init__(folder, splits)
        self._images = 0
        self._with_options = Counter[str]()

    def _write(self, split: str, examples: Sequence[Example], files: Mapping[str, bytes]) -> None:
        image_ids = {name: number for number, name in enumerate(files, self._images + 1)}
        self._images += len(files)
        for name, number in image_ids.items():
            self._save(f"images/{split}/COCO_{split}_{number:012}.jpg", files[name])
        questions, annotations = [], []
        for number, example in enumerate(examples, self._rows.total() + 1):
            ids, asked = {"question_id": number, "image_id": image_ids[example.file_name]}, listed(example)
            question: Row = {**ids, "question": asked.text}
            if asked.options:
                question["multiple_choices"] = asked.options
                self._with_options[split] += 1
            questions.append(question)
            annotations.append(_annotation(ids, example))
        self._add_items(f"{split}_questions.json", questions, b'{"questions":[')
        self._add_items(f"{split}_annotations.json", annotations, b'{"annotations":[')

    def _finish(self, splits: Sequence[str]) -> None:
        for split in splits:
            about = {
                "info": {"description": "Probes made by semlens. The ten answers of each are copies of one label."},
                "license": {"name": "As the images and annotations that the probes were made from", "url": ""},
                # The official loader then wants options on every question.
                "task_type": "Multiple Choice" if self._with_options[split] == self._rows[split] else "Open-Ended",
                "data_type": "mscoco",
                "data_subtype": split,
            }
            for part in ("questions", "annotations"):
                self._stream(f"{split}_{part}.json").write(b"\n]," + self._encoder.encode(about)[1:] + b"\n")


def _annotation(ids: Mapping[str, int], example: Example) -> Row:
    row = row_of(example)
    del row["file_name"], row["question"], row["answer"]
    return {
        **ids,
        "question_type": f"{example.probe}: {example.transformation}",
        "answer_type": "yes/no" if example.kind == YES_OR_NO else "number" if example.answer.isdigit() else "other",
        "multiple_choice_answer": example.answer,
        "answers": _panel(example.answer),
        **row,
    }


@lru_cache(maxsize=4096)
def _panel(answer: str) -> msgspec.Raw:
    """The official score leaves each answer out in turn and wants three more, so a lone one would score 0."""
    answers = [{"answer": answer, "answer_confidence": "yes", "answer_id": number} for number in range(1, 11)]
    return msgspec.Raw(msgspec.json.encode(answers))
