"""Coverage by transformation, and speed, of `rewrite`.

    python benchmarks/rewrite.py FILE [FILE ...] [--half odd] [--sample 20] [--seed 0]

A file is NLVR2's JSON Lines, COCO's captions or plain lines, gzipped or not. `--half` keeps the NLVR2 sentences whose
CRC-32 is odd or even. `--sample` prints that many rewrites of each transformation to judge, in equal shares from each
file where it has enough. If nlpaug is installed, it is timed on one edit: swapping the same noun synonyms.
"""

import argparse
import json
import random
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from semlens.formats.text import read_lines, read_text
from semlens.language.rewriting import TRANSFORMATIONS, Rewrite, rewrite
from semlens.language.rewriting.vocabulary import table

Found = dict[str, list[tuple[str, Rewrite]]]


def sentences_in(path: Path, half: str | None) -> list[str]:
    if ".jsonl" in path.suffixes:
        texts = {json.loads(line)["sentence"] for line in read_lines(path)}
        texts = {text for text in texts if half in (None, ("even", "odd")[zlib.crc32(text.encode()) % 2])}
    elif ".json" in path.suffixes:
        texts = {row["caption"] for row in json.loads(read_text(path))["annotations"]}
    else:
        texts = set(read_lines(path))
    return sorted({" ".join(text.split()) for text in texts} - {""})


def rate(edit: Callable[[str], object], sentences: list[str]) -> float:
    """Sentences a second of processor time, in one pass after the data has loaded."""
    edit("A dog is on the sofa.")
    start = time.process_time()
    for sentence in sentences:
        edit(sentence)
    return len(sentences) / (time.process_time() - start)


def peer() -> Callable[[str], object] | None:
    try:
        from nlpaug.augmenter.word import ReservedAug
    except ImportError:
        return None
    pairs = {frozenset(pair) for pair in table("noun_synonyms").items() if " " not in pair[1]}
    return ReservedAug(reserved_tokens=sorted(map(sorted, pairs))).augment


def measure(path: Path, half: str | None, seed: int) -> Found:
    sentences = sentences_in(path, half)
    print(f"{path.name}: {len(sentences):,} sentences, {rate(rewrite, sentences):,.0f} a second")
    other = peer()
    print(f"  nlpaug, one edit: {rate(other, sentences):,.0f} a second" if other else "  nlpaug: not measured")
    found: Found = defaultdict(list)
    for sentence in sentences:
        for made in rewrite(sentence, seed=seed):
            found[made["transformation"]].append((sentence, made))
    for name in TRANSFORMATIONS:
        print(f"  {name:20} {len(found[name]) / len(sentences):6.1%} {len(found[name]):6,}")
    rows = [row for rows in found.values() for row in rows]
    covered = len({sentence for sentence, _ in rows})
    print(f"  {'any':20} {covered / len(sentences):6.1%}, {len(rows) / len(sentences):.2f} rewrites a sentence")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--half", choices=["even", "odd"])
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = [measure(path, options.half, options.seed) for path in options.files]
    rng = random.Random(options.seed)
    for name in TRANSFORMATIONS if options.sample else ():
        ranked = [pair for found in results for pair in enumerate(rng.sample(found[name], len(found[name])))]
        print(f"\n{name}")
        for _, (sentence, made) in sorted(ranked, key=lambda pair: pair[0])[: options.sample]:
            print(f"{made['relation']}\t{sentence}\t{made['text']}")


if __name__ == "__main__":
    main()
