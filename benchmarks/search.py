"""`find` beside its embeddings alone: recall of captions' images, precision on negated queries, and speed.

    python benchmarks/search.py INDEX --captions images_captions.json    # {file name: [captions]}, or COCO's
    python benchmarks/search.py INDEX --instances instances.json
    python benchmarks/search.py INDEX --scenes 100000

A negated query is "a A and no B", for each pair of classes that share 3 photos, where 3 more have A alone. Precision is
among the first R results, R being the number of right photos, up to 10. For speed, the index's scenes are repeated with
their vectors jittered.
"""

import argparse
import json
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict
from itertools import permutations
from pathlib import Path

import numpy as np

from semlens.formats.classes import class_names
from semlens.formats.coco_captions import read_coco_captions
from semlens.language import noun
from semlens.reasoning.searching.finding import Finder

QUERIES = [
    "a dog on grass and no people",
    "a red bus",
    "a man riding a horse or a bike",
    "a kitchen without a sink or an oven",
    "two children playing with a ball on a beach",
    "a car that is not red",
    "animals and no fence",
    "people",
]


def by_embedding(finder: Finder, query: str) -> list[str]:
    scores = finder.catalogue.vectors @ finder.encoder.embed([query])[0]
    return [finder.catalogue.names[at] for at in np.argsort(-scores)[:10]]


def by_find(finder: Finder, query: str) -> list[str]:
    return [result["image"] for result in finder(query)["results"]]


def recall(finder: Finder, path: Path) -> None:
    captions = json.loads(path.read_text())
    captions = read_coco_captions(path.read_text()) if "annotations" in captions else captions
    pairs = [(name, caption) for name in finder.catalogue.names for caption in captions[name]]
    for search in (by_embedding, by_find):
        found = [(name, search(finder, caption)) for name, caption in pairs]
        rates = (f"R@{k} {np.mean([name in names[:k] for name, names in found]):.3f}" for k in (1, 5, 10))
        print(f"{search.__name__}, {len(pairs):,} captions:", ", ".join(rates))


def precision(finder: Finder, path: Path) -> None:
    coco, having = json.loads(path.read_text()), defaultdict(set)
    classes = class_names({own["id"]: own["name"] for own in coco["categories"]})
    files = {own["id"]: own["file_name"] for own in coco["images"] if own["file_name"] in finder.catalogue.names}
    for own in (own for own in coco["annotations"] if own["image_id"] in files):
        having[noun(classes[own["category_id"]])].add(files[own["image_id"]])
    queries = {
        f"{a.indefinite} and no {b.text}": having[a] - having[b]
        for a, b in permutations(having, 2)
        if len(having[a] & having[b]) >= 3 <= len(having[a] - having[b])
    }
    for search in (by_embedding, by_find):
        found = [(search(finder, query), right, min(len(right), 10)) for query, right in queries.items()]
        at_r = np.mean([len(right.intersection(names[:size])) / size for names, right, size in found])
        at_3 = np.mean([len(right.intersection(names[:3])) / 3 for names, right, _ in found])
        print(f"{search.__name__}, {len(queries)} negated queries: precision {at_r:.3f}, of the first three {at_3:.3f}")


def speed(index: Path, scenes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        db, rng = sqlite3.connect(shutil.copy(index / "index.sqlite", folder)), np.random.default_rng(0)
        rows = db.execute("SELECT vector, terms, description FROM scenes").fetchall()
        for number in range(len(rows), scenes):
            vector, terms, description = rows[number % len(rows)]
            jittered = np.frombuffer(vector, "<f2") + rng.normal(0, 0.01, len(vector) // 2)
            # A real index has more distinct terms than its sample, so each copy gets two that are rare.
            rare = {f"person\tnear\tthing{number % 5000}": 0.9, f"thing{number % 5000}": 0.9}
            row = str(number), jittered.astype("<f2").tobytes(), json.dumps(json.loads(terms) | rare), description
            db.execute("INSERT INTO scenes VALUES (?, ?, ?, ?)", row)
            db.execute("INSERT INTO files VALUES (?1, 0, 0, ?1)", (str(number),))
        db.commit()
        db.close()
        started = time.perf_counter()
        finder = Finder(folder)
        print(f"{len(finder.catalogue.names):,} scenes: opened in {time.perf_counter() - started:.1f} s")
    finder("a cat")
    for query in QUERIES:
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            finder(query)
            seconds.append(time.perf_counter() - started)
        print(f"{1000 * seconds[0]:4.0f} ms at first, {1000 * np.median(seconds):4.0f} ms as the median of 5: {query}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--captions", type=Path)
    parser.add_argument("--instances", type=Path)
    parser.add_argument("--scenes", type=int)
    args = parser.parse_args()
    finder = Finder(args.index)
    if args.captions:
        recall(finder, args.captions)
    if args.instances:
        precision(finder, args.instances)
    if args.scenes:
        speed(args.index, args.scenes)


if __name__ == "__main__":
    main()
