"""How often `riddle` has the exact word, for each reweighting and for the labels alone.

    python benchmarks/riddles.py RIDDLES [--knowledge FILE ...]

RIDDLES holds index.tsv and its images. Its odd rows, counting from 1, are the tuning half.
"""

import argparse
import csv
import time
from pathlib import Path

import numpy as np

from semlens.formats.images import as_picture
from semlens.knowledge.words import vocabulary
from semlens.reasoning.riddles.running import Riddler, pictures_of
from semlens.reasoning.riddles.solving import REWEIGHTINGS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("riddles", type=Path)
    parser.add_argument("--knowledge", type=Path, nargs="*")
    args = parser.parse_args()
    rows = list(csv.DictReader((args.riddles / "index.tsv").read_text().splitlines(), delimiter="\t"))
    riddler, words, started = Riddler(knowledge=args.knowledge), vocabulary(), time.perf_counter()
    scores = [riddler.scores(pictures_of(as_picture(args.riddles / row["file"]))) for row in rows]
    known = sum(row["answer"] in words for row in rows)
    print(f"Labels take {(time.perf_counter() - started) / len(rows):.2f} s a riddle; {known} answers are known words.")
    for way in ("labels", *REWEIGHTINGS):
        started = time.perf_counter()
        guesses = [
            [words[at] for at in np.argsort(-own.mean(0))[:10]]
            if way == "labels"
            else riddler.solver.solve(own, way, 10)["answers"]
            for own in scores
        ]
        hits = np.array([[row["answer"] in own[:k] for k in (1, 10)] for row, own in zip(rows, guesses, strict=True)])
        parts = {"all": hits, "tuning": hits[::2], "held out": hits[1::2]}
        said = "; ".join("{} {:.3f} first, {:.3f} in ten".format(name, *own.mean(0)) for name, own in parts.items())
        print(f"{way}: {said}; {(time.perf_counter() - started) / len(rows):.2f} s a riddle")


if __name__ == "__main__":
    main()
