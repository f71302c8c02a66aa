"""Each recipe beside the same training without its method, on held-out images and three seeds. Prints the tables.

    python benchmarks/recipes.py DATA /usr/share/datasets/fashion-mnist RUNS

Runs and the encoder's features are kept in RUNS, so the command continues where it stopped.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import semlens

SEEDS = (0, 1, 2)
NO_HEADS = {"projection": 0, "type_exposure": 0, "pairwise": 0}


class Table(NamedTuple):
    """`rows` has each one's settings, and the first is the baseline. `given` are the options of `train` for a seed."""

    recipe: str
    given: Callable[[int], dict[str, Any]]
    rows: dict[str, dict[str, Any]]
    figures: tuple[str, ...]


def tables(data: Path, fashion: Path, runs: Path) -> dict[str, Table]:
    coco, images = data / "vqa/coco", fashion / "train-images-idx3-ubyte.gz"

    def changed_priors(seed: int) -> dict[str, Any]:
        if not (split := runs / f"priors-{seed}").exists():
            semlens.resplit(coco / "vqa_v1_questions.json", split, splits={"train": 0.7, "test": 0.3}, seed=seed)
        return {"input": split / "train.jsonl", "test": split / "test.jsonl", "annotations": coco / "instances.json"}

    def captions(seed: int) -> dict[str, Any]:
        if not (split := runs / f"priors-{seed}").exists():
            changed_priors(seed)
        return {"input": coco / "captions.json", "test": split / "test.jsonl"}

    def objects(seed: int) -> dict[str, Any]:
        return {"input": coco / "instances.json", "held_out": 0.25}

    def blocks(seed: int) -> dict[str, Any]:
        if not (scenes := runs / "clevr.json").exists():
            shown = {path.stem for path in (data / "reasoning/clevr/images").iterdir()}
            with gzip.open(data / "reasoning/clevr/scenes_train.jsonl.gz", "rt") as file:
                kept = [own for own in map(json.loads, file) if Path(own["image_filename"]).stem in shown]
            scenes.write_text(json.dumps({"scenes": kept}))
        return {"input": scenes, "images": data / "reasoning/clevr/images", "held_out": 0.25}

    def fashion_of(count: int) -> Callable[[int], dict[str, Any]]:
        return lambda seed: {"input": images, "test": fashion / "t10k-images-idx3-ubyte.gz", "limit": count}

    logic = ("plain", "composed", "contradiction_rate")
    return {
        "lol": Table("lol", objects, {
            "Neither attention, no Fréchet loss": {"question_attention": 0, "logic_attention": 0, "frechet": 0},
            "Question attention": {"logic_attention": 0, "frechet": 0},
            "Both attentions": {"frechet": 0},
            "LOL": {},
        }, logic),
        "tta": Table("tta", objects, {"No adaptation": {"adapt_steps": 0}, "Adapted to each image": {}}, logic),
        "mutant": Table("mutant", changed_priors, {
            "No mutants, no heads": NO_HEADS | {"mutations": "none"},
            "Both kinds of mutant, no heads": NO_HEADS,
            "Heads, image mutants": {"mutations": "image"},
            "Heads, question mutants": {"mutations": "question"},
            "MUTANT": {},
        }, ("vqa_accuracy",)),
        "weaqa": Table("weaqa", captions, {"The whole image only": {"levels": "1"}, "WeaQA": {}}, ("vqa_accuracy",)),
        "geometry": Table("geometry", blocks, {
            "Answers only": {"centroid": 0, "relative": 0},
            "Centroids": {"relative": 0},
            "Relative positions": {"centroid": 0},
            "Both": {},
        }, logic),
        "agat": Table("agat", fashion_of(10_000), {
            "Plain training": {"strength": 0}, "Random attributes": {"search_steps": 0}, "AGAT": {},
        }, ("accuracy", "changed_accuracy", "worst_accuracy")),
        "seed": Table("seed", fashion_of(2000), {
            "No teacher": {"teacher": False}, "SEED": {},
        }, ("neighbour_accuracy",)),
    }  # fmt: skip


def figures(table: Table, settings: dict[str, Any], seed: int, out: Path, features: Path) -> list[float]:
    """With the seconds that the whole run took, last."""
    if not (kept := out.with_suffix(".json")).exists():
        began = time.perf_counter()
        options = {"recipe": table.recipe, "settings": settings, "seed": seed, "features": features, "progress": False}
        after = semlens.train(out=out, **options, **table.given(seed))["after"]
        after |= after["accuracy"] if isinstance(after.get("accuracy"), dict) else {}
        kept.write_text(json.dumps([*(100 * after[name] for name in table.figures), time.perf_counter() - began]))
    return list(json.loads(kept.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "fashion", "runs"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--tables", nargs="+")
    arguments = parser.parse_args()
    (runs := arguments.runs).mkdir(parents=True, exist_ok=True)
    known = tables(arguments.data, arguments.fashion, runs)
    for name in arguments.tables or known:
        table, baseline = known[name], None
        print(f"\n| {name} | {' | '.join(table.figures)} | Longest run |\n{'|---' * (len(table.figures) + 2)}|")
        for number, (title, settings) in enumerate(table.rows.items()):
            found = [figures(table, settings, own, runs / f"{name}-{number}-{own}", runs / "features") for own in SEEDS]
            *columns, seconds = zip(*found, strict=True)
            baseline, cells = baseline or columns, []
            for column, first in zip(columns, baseline, strict=True):
                gains = [own - theirs for own, theirs in zip(column, first, strict=True)]
                cells.append(f"{fmean(column):.1f}" + f" ({fmean(gains):+.1f} ± {stdev(gains):.1f})" * bool(number))
            print(f"| {title} | {' | '.join(cells)} | {max(seconds):.0f} s |", flush=True)


if __name__ == "__main__":
    main()
