"""Exact set match, F1 and speed of `graph` on a split of FACTUAL.

python benchmarks/graphs.py dev.csv.gz [--model NAME]
"""

import argparse
import csv
import time
from pathlib import Path

import semlens
from semlens.formats.text import read_lines
from semlens.language.graphs import read_triples

LONG = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()
    rows = list(csv.DictReader(read_lines(args.split)))
    semlens.graph("a dog", args.model)
    started = time.perf_counter()
    results = semlens.graph([row["caption"] for row in rows], args.model)
    print(f"{len(rows) / (time.perf_counter() - started):,.0f} captions a second, without loading")

    scores = []
    for row, result in zip(rows, results, strict=True):
        found, gold = set(map(tuple, result["triples"])), set(read_triples(row["scene_graph"]))
        # FACTUAL writes a caption that has no triple as its entities.
        found = found or {(entity["name"],) for entity in result["entities"]}
        scores.append(
            (len(row["caption"].split()), found == gold, 2 * len(found & gold) / (len(found) + len(gold) or 1))
        )
    for name, chosen in (("all", scores), (f"{LONG} words or more", [score for score in scores if score[0] >= LONG])):
        exact, f1 = (sum(score[column] for score in chosen) / len(chosen) for column in (1, 2))
        print(f"{name} ({len(chosen):,}): exact set match {exact:.3f}, F1 of triples {f1:.3f}")


if __name__ == "__main__":
    main()
