"""What the evaluation tasks share. Their code is the same for every export: users' text is only in the rows."""

from collections.abc import Mapping, Sequence
from importlib.resources import files as package_files

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.rows import listed, prompt, reply, row_of
from semlens.augmentation.exports.writer import Writer


class TaskWriter(Writer):
    def _write(self, split: str, examples: Sequence[Example], files: Mapping[str, bytes]) -> None:
        self._save_all(files)
        rows = [
            row_of(example) | {"prompt": prompt(example), "target": reply(example, example.answer)}
            for example in examples
        ]
        for row, example in zip(rows, examples, strict=True):
            # An option's words are accepted for its letter, unless they could be another's letter.
            row["option"] = example.answer if listed(example).options and row["answer"] == example.answer else ""
        self._add_lines(f"{split}.jsonl", rows)

    def _finish(self, splits: Sequence[str]) -> None:
        # The task runs where semlens is not installed, so it takes the audit's spelling rules along.
        rules = package_files("semlens.models").joinpath("normalising.py").read_bytes()
        self._save("semlens_scoring.py", rules + b"\n\n" + template("scoring.py"))


def template(name: str) -> bytes:
    return package_files(__package__).joinpath("templates", f"{name}.txt").read_bytes()
