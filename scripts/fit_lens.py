"""Fit the weights of the lens metric to rated captions, and take each encoder's mean of their references.

    python scripts/fit_lens.py rated.jsonl other-rated.jsonl

The files are as for `semlens caption correlate`, each on a scale of its own. docs/lens.md says what the shipped weights
were fitted to. They minimise a logistic loss over pairs of captions that are rated differently, and are not negative.
"""

import argparse
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import minimize

from semlens.captions.corpus import Corpus
from semlens.captions.lens import ENCODERS, Fitted, embedded, evidence
from semlens.formats.caption_ratings import read_judgements

OUT = Path(__file__).parents[1] / "src" / "semlens" / "captions" / "data" / "lens.json"
PAIRS_A_CAPTION = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    files, rng, gaps = [read_judgements(path, []) for path in parser.parse_args().files], np.random.default_rng(0), []
    references = [sorted({text for own in file.items.references for text in own}) for file in files]
    centres = [
        np.mean([embedded(name, texts, "auto", True).mean(0) for texts in references], 0, float).round(4).tolist()
        for name in ENCODERS
    ]
    for file in files:
        corpus = Corpus(file.items.candidates, file.items.references)
        signs = np.array([found.signs for found in evidence(corpus, centres, "auto", True)])
        ratings = np.array([np.mean(own) for own in file.ratings])
        first, second = rng.integers(corpus.size, size=(2, PAIRS_A_CAPTION * corpus.size))
        gaps.append((signs[first] - signs[second])[ratings[first] > ratings[second]])
    ahead = np.vstack(gaps)
    size = ahead.shape[1]
    weights = minimize(lambda w: np.logaddexp(0, -ahead @ w).mean(), np.ones(size), bounds=[(0, None)] * size).x
    fitted = Fitted((weights / weights.sum()).round(3).tolist(), centres)
    OUT.write_bytes(msgspec.json.encode(fitted) + b"\n")
    print(fitted.weights)


if __name__ == "__main__":
    main()
