"""Tokenising with BLEU, ROUGE-L and CIDEr-D, beside pycocoevalcap: how equal, and how fast.

    python benchmarks/caption_speed.py expert_pairs.jsonl.gz --peer-python PEER/bin/python [--candidates 20000 200000]

PEER is an environment with pycocoevalcap, and Java is on PATH. Each run is a fresh process, and the best of `--runs`
counts. `--candidates` also times semlens on that many items, in which no sentence comes twice.
"""

import argparse
import gzip
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER_IMPORTS = """
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
"""
BY_CLASSES = """
gts = PTBTokenizer().tokenize({i: [{"caption": c} for c in row["references"]] for i, row in enumerate(rows)})
res = PTBTokenizer().tokenize({i: [{"caption": row["candidate"]}] for i, row in enumerate(rows)})
scores = [*Bleu(4).compute_score(gts, res, verbose=0)[1], *(m.compute_score(gts, res)[1] for m in (Rouge(), Cider()))]
"""
BY_FUNCTION = """
items = caption_score([row["candidate"] for row in rows], [row["references"] for row in rows])["items"]
scores = zip(*(item.values() for item in items))
"""
PROGRAM = """
import gzip, json, sys, time
{}
rows = [json.loads(line) for line in gzip.open(sys.argv[1])]
started = time.perf_counter()
{}
print(json.dumps([time.perf_counter() - started, list(map(list, scores))]))
"""
PROGRAMS = {
    "pycocoevalcap": PROGRAM.format(PEER_IMPORTS, BY_CLASSES),
    "semlens classes": PROGRAM.format("from semlens.captions import Bleu, Cider, PTBTokenizer, Rouge", BY_CLASSES),
    "semlens function": PROGRAM.format("from semlens import caption_score", BY_FUNCTION),
}
COMMAND = (sys.executable, "-m", "semlens", "caption", "score", "--json")


def timed(*command: object) -> tuple[float, str]:
    started = time.perf_counter()
    output = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - started, output


def scale(path: Path, count: int) -> None:
    rows, rng = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()], random.Random(0)
    words = [word for row in rows for word in row["candidate"].split() if word.isalpha()]

    def varied(text: str) -> str:
        return " ".join([*rng.sample(words, 3), text])

    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        for row in rng.choices(rows, k=count):
            made = {"candidate": varied(row["candidate"]), "references": list(map(varied, row["references"]))}
            print(json.dumps(made), file=file, flush=True)
        seconds, _ = timed(*COMMAND, file.name)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"{count:,} candidates: {seconds:.1f} s, and no process so far over {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", type=Path, help="gzipped JSON Lines of candidate and references")
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--candidates", type=int, nargs="*", default=[])
    args = parser.parse_args()
    inside, whole, scores = {name: [] for name in PROGRAMS}, {"pycocoevalcap": [], "semlens": []}, {}
    for _ in range(args.runs):
        for name, program in PROGRAMS.items():
            seconds, output = timed(args.peer_python if name in whole else sys.executable, "-c", program, args.pairs)
            own, scores[name] = json.loads(output.splitlines()[-1])
            inside[name].append(own)
            whole.get(name, []).append(seconds)
        whole["semlens"].append(timed(*COMMAND, args.pairs)[0])
    for title, times in (("in process", inside), ("whole command", whole)):
        for name, seconds in times.items():
            print(f"{title:<14} {name:<17} {min(seconds):6.2f} s, {min(times['pycocoevalcap']) / min(seconds):5.1f}x")
    expected = scores.pop("pycocoevalcap")
    for name, columns in scores.items():
        gaps = (abs(a - b) for both in zip(columns, expected, strict=True) for a, b in zip(*both, strict=True))
        print(f"{name}: the largest difference in a score is {max(gaps):.1e}")
    for count in args.candidates:
        scale(args.pairs, count)


if __name__ == "__main__":
    main()
