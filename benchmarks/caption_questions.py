"""Coverage by family, balance and speed of the probe kind `captions`.

    python benchmarks/caption_questions.py CAPTIONS [--instances FILE] [--captions-each N] [--even] [--sample N]

CAPTIONS is COCO's captions file, gzipped or not. No picture is opened. `--instances` adds COCO's scenes, `--even` keeps
the images with an even id, and `--sample` prints that many questions of each family to judge. The counts are the
generator's own, before an export evens out yes and no. If scikit-learn is installed, a classifier of words and pairs of
words is scored on the yes/no questions of held-out images.
"""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

from semlens.core import Query
from semlens.formats import Photo, Sample, read_input
from semlens.formats.text import read_text
from semlens.language.questioning import read_caption
from semlens.probes import ProbeMaker, Tools
from semlens.probes.captions import FAMILIES

BUDGET = 48


def samples_in(args: argparse.Namespace) -> list[Sample]:
    data, captions = json.loads(read_text(args.captions)), defaultdict(list)
    for row in data["annotations"]:
        captions[row["image_id"]].append(" ".join(row["caption"].split()))
    scenes = {sample.name: sample.scene for sample in read_input(args.instances).samples} if args.instances else {}
    names = {image["id"]: image["file_name"] for image in data["images"] if not (args.even and image["id"] % 2)}
    return [
        Sample(name, Path(name), scenes.get(name), captions=tuple(captions[key][: args.captions_each]))
        for key, name in names.items()
        if captions[key]
    ]


def queries_of(samples: list[Sample], seed: int, declined: Counter[str]) -> list[Query]:
    maker = ProbeMaker(samples, seed, "clear", None, Tools())
    return [
        query
        for index, sample in enumerate(samples)
        for probe in maker.make(index, Photo(sample.name.encode()), None, ["captions"], BUDGET, declined)
        for query in probe.queries
    ]


def text_only_accuracy(queries: list[Query]) -> float | None:
    try:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import GroupKFold, cross_val_score
        from sklearn.pipeline import make_pipeline
    except ImportError:
        return None
    texts, labels, images = zip(*[(q.text, q.label, q.images[0]) for q in queries if q.choices], strict=True)
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(max_iter=1000))
    return float(cross_val_score(model, texts, labels, groups=images, cv=GroupKFold(5)).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--instances", type=Path)
    parser.add_argument("--captions-each", type=int)
    parser.add_argument("--even", action="store_true")
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    samples, declined = samples_in(args), Counter[str]()
    read_caption("A dog is on the sofa.")
    start = time.process_time()
    queries = queries_of(samples, args.seed, declined)
    seconds = time.process_time() - start

    captions = [caption for sample in samples for caption in sample.captions]
    understood = sum(bool(read_caption(caption).facts) for caption in captions) / len(captions)
    print(f"{len(samples)} images, {len(captions)} captions, {understood:.1%} of which give a fact")
    print(
        f"{len(samples) / seconds:,.0f} images and {len(queries) / seconds:,.0f} questions a second of processor time\n"
    )
    print("| Family | Images covered | Questions | Yes | No |\n|---|---|---|---|---|")
    families = {family: [query for query in queries if query.family == family] for family in FAMILIES}
    for family, rows in {**families, "any": queries}.items():
        covered, labels = len({row.images for row in rows}) / len(samples), Counter(row.label for row in rows)
        print(f"| `{family}` | {covered:.1%} | {len(rows)} | {labels['yes']} | {labels['no']} |")
    print("\nDeclined:", "; ".join(f"{reason} ({count})" for reason, count in declined.most_common()))
    if (accuracy := text_only_accuracy(queries)) is not None:
        print(f"Text-only accuracy on held-out images: {accuracy:.1%}")
    rng = random.Random(args.seed)
    for family, rows in families.items():
        for row in rng.sample(rows, min(args.sample, len(rows))):
            print(family, row.images[0], row.text, row.label, row.parent, sep="\t")


if __name__ == "__main__":
    main()
