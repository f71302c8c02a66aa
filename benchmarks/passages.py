"""`ask` with a passage and choices: on items made from labelled photos, and on VLQA's items without their images.

    python benchmarks/passages.py MODEL INSTANCES.json VLQA_ITEMS.jsonl.gz

The items are every fifth of each. VLQA's get a blank picture, so their score shows only what the text gives away.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import semlens
from semlens.formats import Question, read_input
from semlens.formats.locating import UNPLACED
from semlens.models import Answerer

EVERY = 5


def report(name: str, model: Answerer, items: list[tuple[Path | Image.Image, Question]]) -> None:
    right, chances = [], []
    for image, question in items:
        choices = question.options or ("yes", "no")
        right.append(semlens.ask(image, question.text, model, choices=choices)["answer"] == question.answers[0])
        chances.append(1 / len(choices))
    margin = 1.96 * np.std(right) / len(right) ** 0.5
    print(f"{name} ({len(items)}): {np.mean(right):.1%} +- {margin:.1%}, chance {np.mean(chances):.1%}", flush=True)


def main(name: str, instances: Path, vlqa: Path) -> None:
    model = semlens.load_model(name, image_size=512)
    with tempfile.TemporaryDirectory() as folder:
        semlens.augment(instances, Path(folder, "items"), probes="modality", progress=False)
        families = defaultdict(list)
        for sample in read_input(Path(folder, "items")).samples:
            for question in sample.questions:
                families["lookup" if question.options else "rule"].append((sample.path, question))
        for family, items in families.items():
            report(f"Made from photos, {family}", model, items[::EVERY])
    blank = Image.new("RGB", (256, 256), "gray")
    questions = [own for sample in read_input(vlqa, UNPLACED).samples for own in sample.questions]
    distinct = [own for own in questions if len(set(own.options)) == len(own.options)]
    print(f"VLQA: {len(questions)} read, {sum(bool(own.passage) for own in questions)} with a passage")
    report("VLQA, with a blank picture", model, [(blank, own) for own in distinct[::EVERY]])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
