"""`whatif` on CLEVR's questions and action rows and on CLEVR_HYP, from scenes and from pixels.

    python benchmarks/whatif.py DATA

DATA has clevr/ and clevr_hyp/. The network was trained on the first 60 pictures by name, so the others are used here.
"""

import gzip
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import semlens

TRAINED_ON = 60
type Row = dict[str, Any]


def rows_of(path: Path) -> list[Row]:
    data = path.read_bytes()
    return list(map(json.loads, (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()))


def results_of(items: list[Row]) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "items.jsonl")).write_text("\n".join(map(json.dumps, items)))
        return list(semlens.whatif_batch(path))


def plain(answer: Any) -> Any:
    """Objects are compared without their numbers, which pixels do not give."""
    if isinstance(answer, list):
        return sorted(tuple(own[kind] for kind in ("size", "color", "material", "shape")) for own in answer)
    return {"true": "yes", "false": "no"}.get(text := str(answer).lower(), text)


def report(name: str, items: list[Row], expected: list[Any]) -> None:
    start = time.perf_counter()
    answers = [result["answer"] for result in results_of(items)]
    right = sum(plain(own) == plain(other) for own, other in zip(answers, expected, strict=True))
    each = 1000 * (time.perf_counter() - start) / len(items)
    print(
        f"{name}: {right} of {len(items)}, {right / len(items):.1%}; {answers.count(None)} declined; {each:.1f} ms each"
    )


def is_faithful(row: Row) -> bool:
    """Some programs look for a material among the colours, or leave out a size that their text has."""
    filters = [(node["type"], node["value_inputs"]) for node in row["program"]]
    acting = next((at for at, (name, _) in enumerate(filters) if name.startswith("transform")), len(filters))
    sized = any(size in row["question"].partition("became")[0] for size in ("small", "large"))
    confused = any(own in filters for own in (("filter_color", ["metal"]), ("filter_color", ["rubber"])))
    return not confused and (not sized or "filter_size" in dict(filters[:acting]))


def main(data: Path) -> None:
    clevr = (data / "clevr").resolve()
    questions = [row for row in rows_of(clevr / "questions_train.jsonl.gz") if row["program_ok"]]
    actions, hyp = rows_of(clevr / "actions_train.jsonl.gz"), rows_of(data / "clevr_hyp" / "with_scenes.jsonl")

    def on_scene(index: int, split: str = "train") -> Row:
        return {"scene": str(clevr / f"scenes_{split}.jsonl.gz"), "image": f"CLEVR_{split}_{index:06}.png"}

    for name, rows, key in (
        ("Questions, by program", questions, "program"),
        ("Questions, by text", questions, "question"),
        ("Action rows, by program", actions, "program"),
        ("Action rows, by text", actions, "question"),
        ("Those whose program says what their text does, by text", list(filter(is_faithful, actions)), "question"),
    ):
        report(name, [on_scene(row["image_index"]) | {key: row[key]} for row in rows], [row["answer"] for row in rows])
    items = [on_scene(row["image_index"], "val") | {key: row[key] for key in ("action", "question")} for row in hyp]
    report("CLEVR_HYP", items, [row["answer"] for row in hyp])
    unplaced = rows_of(data / "clevr_hyp" / "text_only.jsonl.gz")
    print(f"Text only: {sum('error' not in own for own in results_of(unplaced))} of {len(unplaced)} parse")

    pictures = {int(path.stem[-6:]): str(path) for path in sorted((clevr / "images").iterdir())[TRAINED_ON:]}
    rows = [row for row in (*questions, *filter(is_faithful, actions)) if row["image_index"] in pictures]
    items = [{"image": pictures[row["image_index"]], "text": row["question"]} for row in rows]
    report(f"Their own rows, from the pixels of {len(pictures)} pictures", items, [row["answer"] for row in rows])
    for name, texts in (
        ("Whole scenes", ["What is there?"]),
        ("Every question text", sorted({row["question"] for row in questions})),
        ("Every action text", sorted({row["question"] for row in actions})),
        ("Every tenth CLEVR_HYP text", [f"{row['action']} {row['question']}" for row in unplaced[::10]]),
    ):
        pairs = [(index, text) for index in pictures for text in texts]
        truths = results_of([on_scene(index) | {"text": text} for index, text in pairs])
        kept = [(*pair, own["answer"]) for pair, own in zip(pairs, truths, strict=True) if "error" not in own]
        items = [{"image": pictures[index], "text": text} for index, text, _ in kept]
        report(f"{name} that the true scene answers, from pixels", items, [answer for *_, answer in kept])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
