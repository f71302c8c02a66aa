"""The time and peak memory of whole commands, on a small input and on one ten times the usual size.

    python benchmarks/commands.py DATA [--only NAME ...]

Where a command takes a model, it is a function that says yes, so that only semlens's own work is timed.
"""

import argparse
import gzip
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

# Each command with its unit, and the small and the large size. It runs in a folder of inputs of that size.
COMMANDS = {
    "audit": ("photos", 10, 2000, "audit instances.json --model yes.py:answer --out run"),
    "audit --repair": ("photos", 10, 2000, "audit instances.json --model yes.py:answer --out repaired --repair"),
    "compare": ("photos", 10, 2000, "compare run repaired"),
    "augment": ("photos", 10, 2000, "augment instances.json --probes logic,mirror,geometry --out export"),
    "ask --batch": ("photos", 10, 2000, "ask --batch asked.jsonl --model yes.py:answer"),
    "watermark keygen": ("keys", 10, 2000, "watermark keygen keys.sqlite {names}"),
    "watermark detect": ("unmarked photos", 10, 2000, "watermark detect keys.sqlite images"),
    "negate": ("lines", 10, 20_000, "negate questions.txt"),
    "parse": ("lines", 10, 20_000, "parse questions.txt"),
    "rewrite": ("lines", 10, 20_000, "rewrite captions.txt"),
    "graph": ("lines", 10, 20_000, "graph captions.txt"),
    "caption score": ("captions", 10, 20_000, "caption score scored.jsonl --metrics bleu4,rouge_l,cider"),
    "knowledge build": ("captions", 10, 20_000, "knowledge build --captions captions.txt --out knowledge.parquet"),
    "whatif --batch": ("items", 10, 20_000, "whatif --batch whatif.jsonl"),
    "nav eval": ("houses", 2, 200, "nav eval houses:{size} --agent lens"),
    "nav views": ("houses", 2, 200, "nav views houses:{size} --out views"),
}


def unzipped(path: Path) -> list[str]:
    with gzip.open(path, "rt") as file:
        return file.read().splitlines()


def write_lines(path: Path, items: Iterable[Any], size: int) -> None:
    path.write_text(
        "".join(f"{own if isinstance(own, str) else json.dumps(own)}\n" for own in islice(cycle(items), size))
    )


def write_photos(data: Path, folder: Path, size: int) -> None:
    """Copies get a comment after their end, so that none is taken for another."""
    coco, images, things = json.loads((data / "vqa/coco/instances.json").read_text()), [], []
    (folder / "images").mkdir()
    for number, image in zip(range(size), cycle(coco["images"]), strict=False):
        pixels = (data / "vqa/coco/images" / image["file_name"]).read_bytes()
        (folder / f"images/{number}.jpg").write_bytes(pixels + str(number).encode())
        images.append(image | {"id": number, "file_name": f"{number}.jpg"})
        things += [own | {"image_id": number} for own in coco["annotations"] if own["image_id"] == image["id"]]
    things = [own | {"id": number} for number, own in enumerate(things)]
    (folder / "instances.json").write_text(json.dumps(coco | {"images": images, "annotations": things}))
    asked = ({"image": f"{number}.jpg", "question": "Is there a dog and no cat?"} for number in range(size))
    write_lines(folder / "asked.jsonl", asked, size)


def write_texts(data: Path, folder: Path, size: int) -> None:
    captions = [line.split("\t")[1] for line in unzipped(data / "captions/flickr8k/Flickr8k.token.txt.gz")]
    questions = json.loads("".join(unzipped(data / "vqa/text/vqa_v2_yesno_pairs_questions.json.gz")))["questions"]
    scenes = [json.loads(line) for line in unzipped(data / "reasoning/clevr/scenes_val.jsonl.gz")]
    groups = (captions[start : start + 5] for start in range(0, len(captions) - 4, 5))
    scored = (
        {"candidate": own[turn], "references": own[:turn] + own[turn + 1 :]} for own in groups for turn in range(3)
    )
    text = "Remove all the cubes. How many things are red or large?"
    write_lines(folder / "captions.txt", captions, size)
    write_lines(folder / "questions.txt", (own["question"] for own in questions), size)
    write_lines(folder / "scored.jsonl", scored, size)
    write_lines(folder / "whatif.jsonl", ({"scene": own, "text": text} for own in scenes), size)


def measured(line: str, folder: Path) -> str:
    began = time.perf_counter()
    with (folder / "printed").open("w") as printed:
        command = [sys.executable, "-m", "semlens", *shlex.split(line)]
        _, status, used = os.wait4(subprocess.Popen(command, cwd=folder, stdout=printed, stderr=printed).pid, 0)
    if os.waitstatus_to_exitcode(status):
        return f"failed: {(folder / 'printed').read_text()[-200:]}"
    return f"{time.perf_counter() - began:.1f} s, {used.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=COMMANDS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        for name in arguments.only:
            (unit, *sizes, line), cells = COMMANDS[name], []
            for size in sizes:
                if not (folder := Path(place, str(size))).exists():
                    folder.mkdir()
                    (folder / "yes.py").write_text("def answer(image, question):\n    return 0.9\n")
                    write_photos(arguments.data, folder, min(size, 2000))
                    write_texts(arguments.data, folder, size)
                cells.append(measured(line.format(size=size, names=" ".join(map(str, range(size)))), folder))
            print(f"| `{name}` | {sizes[0]} and {sizes[1]:,} {unit} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
