"""Draws a sample of an export's rows on sheets for a judge, and scores the judge's verdicts.

    python benchmarks/sheets.py draw EXPORT... --probe KIND --out DIR [--rows 110]
    python benchmarks/sheets.py score DIR

The exports are imagefolders. Families take turns, and within one so do images, so that rare ones are judged too. The
judge sees `sheet-N.png` and `questions.txt`, and answers before opening `labels.txt`. `verdicts.tsv` then has a line
for each row: its number, `right`, `wrong` or `unsure`, `grammatical` or `ungrammatical`, and any note.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps
from scipy.stats import binomtest

_CELL, _COLUMNS, _PER_SHEET = 500, 3, 6


def sampled(rows: list[dict], count: int, seed: int) -> list[dict]:
    random.Random(seed).shuffle(rows)
    chosen, used = [], Counter()
    while rows and len(chosen) < count:
        row = min(rows, key=lambda row: used[row["transformation"]] + used[row["parent_image"]])
        rows.remove(row)
        chosen.append(row)
        used.update([row["transformation"], row["parent_image"]])
    return sorted(chosen, key=lambda row: (row["parent_image"], row["path"]))


def draw(exports: list[Path], probe: str, out: Path, count: int, seed: int) -> None:
    rows = [
        row | {"path": str(export / row["file_name"])}
        for export in exports
        for row in map(json.loads, (export / "metadata.jsonl").read_text("utf-8").splitlines())
        if row["probe"] == probe
    ]
    rows = sampled(rows, count, seed)
    pictures = {path: number for number, path in enumerate(dict.fromkeys(row["path"] for row in rows), 1)}
    out.mkdir(parents=True)
    for start in range(0, len(pictures), _PER_SHEET):
        sheet = Image.new("RGB", (_CELL * _COLUMNS, _CELL * _PER_SHEET // _COLUMNS), "white")
        for place, path in enumerate(list(pictures)[start : start + _PER_SHEET]):
            left, top = place % _COLUMNS * _CELL, place // _COLUMNS * _CELL
            sheet.paste(ImageOps.contain(Image.open(path), (_CELL - 10, _CELL - 30)), (left, top + 26))
            ImageDraw.Draw(sheet).text((left, top), f"picture {pictures[path]}", "black", font_size=22)
        sheet.save(out / f"sheet-{start // _PER_SHEET + 1}.png")
    numbered = list(enumerate(rows, 1))
    (out / "questions.txt").write_text(
        "".join(f"{n}\tpicture {pictures[r['path']]}\t{r['question']!r}\n" for n, r in numbered)
    )
    (out / "labels.txt").write_text(
        "".join(f"{n}\t{r['answer']}\t{r['parent']!r} {r['parent_answer']}\n" for n, r in numbered)
    )
    (out / "pictures.txt").write_text("".join(f"{number}\t{path}\n" for path, number in pictures.items()))
    (out / "rows.json").write_text(json.dumps(rows))


def score(folder: Path) -> None:
    rows = json.loads((folder / "rows.json").read_text())
    verdicts = [line.split("\t") for line in (folder / "verdicts.tsv").read_text().splitlines() if line]
    print(f"{folder.name}: {len(verdicts)} rows on {len({row['parent_image'] for row in rows})} images")
    for column, good in ((1, "right"), (2, "grammatical")):
        count = sum(verdict[column] == good for verdict in verdicts)
        low, high = binomtest(count, len(verdicts)).proportion_ci(method="wilson")
        print(f"  {good}: {count}/{len(verdicts)}, {count / len(verdicts):.1%} ({low:.1%} to {high:.1%})")
    for number, *verdict in verdicts:
        if verdict[:2] != ["right", "grammatical"]:
            row = rows[int(number) - 1]
            print(
                "   ",
                row["file_name"],
                row["transformation"],
                repr(row["question"]),
                row["answer"],
                *verdict,
                sep=" | ",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("draw", "score"))
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--probe")
    parser.add_argument("--out", type=Path)
    parser.add_argument("--rows", type=int, default=110)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.action == "draw":
        draw(args.folders, args.probe, args.out, args.rows, args.seed)
    for folder in args.folders if args.action == "score" else ():
        score(folder)


if __name__ == "__main__":
    main()
