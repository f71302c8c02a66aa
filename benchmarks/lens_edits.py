"""How often lens, and the plain cosine, put a rewrite that keeps the meaning above an edit that inverts it.

    python benchmarks/lens_edits.py coco_captions.json.gz nlvr2_contrast_edits.jsonl --half odd

The original is the reference, or for captions also one of the image's five. Each sentence gives one pair. `--half`
takes the sentences whose CRC-32 is odd or even; lens was developed on the even ones.
"""

import argparse
import json
import random
import zlib
from pathlib import Path

from scipy.stats import binomtest

import semlens
from semlens.captions.lens import embedded
from semlens.formats.candidates import read_references
from semlens.formats.text import read_lines

COSINE = "sentence-transformers/all-MiniLM-L6-v2"
# The rewrite that keeps the meaning, the edit that inverts it, and the references.
Case = tuple[str, str, list[str]]


def rewritten(sentence: str, keeps: bool) -> str | None:
    found = [r["text"] for r in semlens.rewrite(sentence, truth=True) if r["label"] == keeps]
    return random.Random(sentence).choice(found) if found else None


def report(title: str, cases: list[Case]) -> None:
    candidates, references = [text for case in cases for text in case[:2]], [case[2] for case in cases for _ in "ab"]
    lens = [item["lens"] for item in semlens.caption_score(candidates, references, metrics="lens")["items"]]
    texts = list(dict.fromkeys(candidates + [text for own in references for text in own]))
    vectors = dict(zip(texts, embedded(COSINE, texts, "auto", False), strict=True))
    # The two captions of a pair share their references, so the length of the mean does not matter.
    cosine = [vectors[text] @ sum(map(vectors.get, own)) for text, own in zip(candidates, references, strict=True)]
    for name, scores in (("lens", lens), ("cosine", cosine)):
        right = sum(kept > inverted for kept, inverted in zip(scores[::2], scores[1::2], strict=True))
        low, high = binomtest(int(right), len(cases)).proportion_ci(method="wilson")
        print(f"{title:<42} {name:<7} {right / len(cases):.1%} ({low:.1%} to {high:.1%}) of {len(cases)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("captions", type=Path)
    parser.add_argument("edits", type=Path)
    parser.add_argument("--half", choices=["even", "odd"], default="odd")
    parser.add_argument("--limit", type=int, default=300, help="how many captions")
    args = parser.parse_args()

    def cases(triples: list[tuple[str, str | None, list[str]]]) -> list[Case]:
        taken = (triple for triple in triples if zlib.crc32(triple[0].encode()) % 2 == (args.half == "odd"))
        return [(kept, edit, own) for text, edit, own in taken if edit and (kept := rewritten(text, True))]

    images = cases([(own[0], rewritten(own[0], False), own) for own in read_references([args.captions]).values()])
    report("Captions, our inversion, one reference", [(a, b, own[:1]) for a, b, own in images[: args.limit]])
    report("Captions, our inversion, five references", images[: args.limit])
    flips = [row for row in map(json.loads, read_lines(args.edits)) if row["label"] != row["original_label"]]
    pairs = [(row["original_sentence"], row["sentence"]) for row in flips]
    report("NLVR2, our inversion", cases([(text, rewritten(text, False), [text]) for text in dict(pairs)]))
    report("NLVR2, people's edits that flip the label", cases([(text, edit, [text]) for text, edit in pairs]))


if __name__ == "__main__":
    main()
