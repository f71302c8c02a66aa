"""How well the words of an export's yes/no questions predict their answers, without the pictures.

    python benchmarks/balance.py EXPORT [OTHER_EXPORT]

The exports are imagefolders. With one, five folds of its images are held out in turn. With two, made separately from
different images, each is also predicted from the other. The figure is that of the best of three classifiers.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

Rows = list[dict[str, str]]


def read(folder: Path) -> dict[str, Rows]:
    kinds = defaultdict(list)
    for row in map(json.loads, (folder / "metadata.jsonl").read_text("utf-8").splitlines()):
        if row["answer"] in ("yes", "no"):
            kinds[row["probe"]].append(row)
            kinds["all"].append(row)
    return kinds


def best_accuracy(folds: list[tuple[Rows, Rows]]) -> float:
    scores = []
    linear = LogisticRegression(alpha=0.1, max_iter=1000)
    for model in (linear, MultinomialNB(), RandomForestClassifier(60, random_state=0)):
        right = []
        for train, test in folds:
            pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 3), token_pattern=r"\w+|,"), model)
            pipeline.fit([row["question"] for row in train], [row["answer"] for row in train])
            right += list(pipeline.predict([row["question"] for row in test]) == [row["answer"] for row in test])
        scores.append(float(np.mean(right)))
    return max(scores)


def form_lean(rows: Rows) -> float:
    """The share of rows that have their form's commoner answer."""
    counts = Counter((row["probe"], row["form"], row["answer"]) for row in rows)
    forms = {key[:2] for key in counts}
    return sum(max(counts[*form, "yes"], counts[*form, "no"]) for form in forms) / len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("export", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    args = parser.parse_args()
    first, second = read(args.export), read(args.other) if args.other else {}
    print(f"{'kind':10} {'rows':>6} {'yes':>6} {'by form':>8} {'folds':>6} {'across':>7}")
    for kind, rows in sorted(first.items()):
        groups = [row["parent_image"] for row in rows]
        if len(set(groups)) < 5:
            continue
        splits = GroupKFold(5, shuffle=True, random_state=0).split(rows, groups=groups)
        within = best_accuracy([([rows[i] for i in train], [rows[i] for i in test]) for train, test in splits])
        across = f"{best_accuracy([(rows, other), (other, rows)]):.1%}" if (other := second.get(kind)) else "-"
        yes = np.mean([row["answer"] == "yes" for row in rows])
        print(f"{kind:10} {len(rows):6} {yes:6.1%} {form_lean(rows):8.1%} {within:6.1%} {across:>7}")


if __name__ == "__main__":
    main()
