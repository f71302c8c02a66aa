"""How far `resplit` moves the priors, and what it costs.

    python benchmarks/priors.py QUESTIONS [--merge 1 2 4]
    python benchmarks/priors.py --synthetic 650000

Each figure is a mean over the seeds, in percent. `--merge N` treats N images drawn at random as one, to show a set with
more questions to an image. `--synthetic` times the whole command on made-up questions in VQA's layout.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from semlens.augmentation.priors.collecting import collect
from semlens.augmentation.priors.figures import figures
from semlens.augmentation.priors.grouping import group
from semlens.augmentation.priors.searching import random_sides, shifted_sides
from semlens.augmentation.priors.thinning import against_the_shift

SHARES = {"train": 0.6, "validation": 0.1, "test": 0.3}


def shift(source: Path, merges: list[int], seeds: int) -> None:
    found = collect(source, None, Path(), progress=False)
    groups = group([item.question for item in found.items])
    print(f"{len(found.items):,} questions, {len(groups.types)} types. Columns: {', '.join(SHARES)}.")
    for merge in merges:
        runs = []
        for seed in range(seeds):
            photos = np.random.default_rng(seed).permutation(found.photos.max() + 1)[found.photos] // merge
            sides = shifted_sides(groups, photos if merge > 1 else found.photos, SHARES, seed)
            lost = against_the_shift(groups, sides, seed)
            ways = {"random": random_sides(photos, SHARES, seed), "whole": sides}
            ways["thinned"] = sides | {"test": sides["test"] & ~lost}
            runs.append({(w, name): list(f.values()) for w in ways for name, f in figures(groups, ways[w]).items()})
            runs[-1]["thinned", "share of test left out"] = [lost.sum() / sides["test"].sum()]
        print(f"{len(photos) / (photos.max() + 1):.1f} questions an image")
        for way, name in runs[0]:
            means = np.mean([run[way, name] for run in runs], axis=0)
            print(f"  {way:8} {name:23}", *(f"{100 * mean:5.1f}" for mean in means))


def cost(source: Path, out: Path) -> None:
    subprocess.run([sys.executable, "-m", "semlens", "resplit", source, "--out", out], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"The command took {used.ru_utime + used.ru_stime:.1f} s of CPU and {used.ru_maxrss / 1024:,.0f} MiB.")


def synthetic(folder: Path, count: int) -> Path:
    """5.4 questions an image, of 64 types that must be found from the words. Each has ten answers, two at random."""
    rng = np.random.default_rng(0)
    types, images = rng.integers(64, size=count), rng.integers(round(count / 5.4), size=count)
    ranks, said_yes = rng.zipf(1.5, (count, 3)) % 3000, rng.random((count, 3)) < 0.55
    with (folder / "made_questions.json").open("w") as asked, (folder / "made_annotations.json").open("w") as answered:
        for number, kind in enumerate(types):
            ids = {"question_id": number, "image_id": int(images[number])}
            if kind < 24:
                text, words = f"Is kind{kind} near thing{number}?", ["yes" if y else "no" for y in said_yes[number]]
            else:
                text, words = f"What kind{kind} is thing{number}?", [f"word{rank + kind}" for rank in ranks[number]]
            answers = [{"answer": word} for word in words[:1] * 7 + words]
            asked.write(("," if number else '{"questions":[') + json.dumps(ids | {"question": text}))
            answered.write(("," if number else '{"annotations":[') + json.dumps(ids | {"answers": answers}))
        asked.write("]}")
        answered.write("]}")
    return folder / "made_questions.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("questions", type=Path, nargs="?")
    given.add_argument("--synthetic", type=int, metavar="N")
    parser.add_argument("--merge", type=int, nargs="+", default=[1])
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cost(args.questions or synthetic(Path(folder), args.synthetic), Path(folder, "out"))
    if args.questions:
        shift(args.questions, args.merge, args.seeds)


if __name__ == "__main__":
    main()
