"""Coverage of the geometry and mirror probes on an input, and on CLEVR their labels against its 3D coordinates.

python benchmarks/geometry.py instances.json [--images DIR] [--depth MODEL_OR_FOLDER]
python benchmarks/geometry.py scenes_train.jsonl.gz --clevr

With --clevr no image is needed, and the second half of the scenes is used, since the first was used for tuning.
"""

import argparse
import io
import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from semlens.core import Query
from semlens.formats import Photo, Sample, read_input
from semlens.formats.clevr import read_clevr
from semlens.formats.joining import joined
from semlens.formats.text import read_text
from semlens.probes import ProbeMaker, Tools

KINDS = ("geometry", "mirror")
THING = re.compile(r"the ((?:(?!the )\w+ ){0,3}?(?:cube|sphere|cylinder))( on the (?:left|right))?")
# The words of each axis, and the sign that makes the first thing's coordinate the greater.
AXES = {
    "left": ("across", -1), "right": ("across", 1), "higher": ("down", -1), "top": ("down", -1), "lower": ("down", 1),
    "bottom": ("down", 1), "nearer": ("away", -1), "closer to the camera": ("away", -1), "farther": ("away", 1),
}  # fmt: skip


def labelled(samples: list[Sample], photos: Iterator[Photo], depth: str | None) -> list[tuple[str, Query]]:
    maker, declined, rows = ProbeMaker(samples, 0, "clear", None, Tools(depth=depth)), Counter[str](), []
    started = time.process_time()
    for index, photo in enumerate(photos):
        for kind in KINDS:
            probes = maker.make(index, photo, None, [kind], 48, declined if kind == "geometry" else Counter())
            rows += [(kind, query) for probe in probes for query in probe.queries if query.label]
    print(f"{len(samples):,} images, {len(samples) / (time.process_time() - started):,.0f} a CPU second")
    print("geometry declined:", dict(declined.most_common()))
    return rows


def coverage(kind: str, queries: list[Query], total: int) -> None:
    images, labels = [query.images[0] for query in queries], [query.label for query in queries]
    print(f"{kind}: {len(queries):,} questions on {len(set(images))} of {total} images, {labels.count('yes'):,} yes")
    print("  families:", dict(Counter(query.family for query in queries)))
    if len(set(images)) >= 5:
        reader = make_pipeline(CountVectorizer(ngram_range=(1, 3)), LogisticRegression(max_iter=500))
        scores = cross_val_score(reader, [query.text for query in queries], labels, groups=images, cv=GroupKFold(5))
        print(f"  text-only classifier on held-out images, before balancing: {scores.mean():.1%}")


def truth(query: Query, scene: dict[str, Any]) -> tuple[str, bool | None] | None:
    """The axis and answer of a question about two things, from its words alone. None if a name fits no one object."""
    things = []
    for words, side in THING.findall(query.text):
        fitting = [
            o for o in scene["objects"] if {*words.split()} <= {o[k] for k in ("size", "color", "material", "shape")}
        ]
        fitting.sort(key=lambda thing: thing["pixel_coords"][0], reverse="right" in side)
        things.append(fitting[0] if len(fitting) == (2 if side else 1) else None)
    if len(things) != 2:
        return None
    axis, sign = next(AXES[word] for word in AXES if word in THING.sub("", query.text))
    if things[0] is None or things[1] is None:
        return axis, None
    first, second = (scene["objects"].index(thing) for thing in things)
    greater = {
        "across": (first in scene["relationships"]["right"][second]) != bool(query.edit),
        "down": things[0]["pixel_coords"][1] > things[1]["pixel_coords"][1],
        "away": first in scene["relationships"]["behind"][second],
    }[axis]
    return axis, greater == (sign > 0)


def blank_photos(count: int) -> Iterator[Photo]:
    """CLEVR's labels need only the picture's shape. Each differs, because the draw is seeded by content."""
    for number in range(count):
        Image.new("RGB", (48, 32), number).save(buffer := io.BytesIO(), "PNG")
        yield Photo(buffer.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--depth")
    parser.add_argument("--clevr", action="store_true")
    args = parser.parse_args()
    if args.clevr:
        scenes = list(read_clevr(text := read_text(args.input)).items())
        samples = [Sample(name, Path(name), scene) for name, scene in scenes[len(scenes) // 2 :][:2000]]
        rows = labelled(samples, blank_photos(len(samples)), None)
    else:
        samples = joined(read_input(args.input, args.images), args.input, []).samples
        samples = [sample for sample in samples if sample.exists()]
        rows = labelled(samples, (Photo(sample.read()) for sample in samples), args.depth)
    for kind in KINDS:
        coverage(kind, [query for made_by, query in rows if made_by == kind], len(samples))
    if args.clevr:
        records = [json.loads(text)] if text.count("\n{") == 0 else map(json.loads, text.strip().split("\n"))
        stored = {scene["image_filename"]: scene for record in records for scene in record.get("scenes", [record])}
        agree: dict[tuple[str, str], list[bool]] = {}
        for kind, query in rows:
            if found := truth(query, stored[query.images[0]]):
                agree.setdefault((kind, found[0]), []).append(found[1] == (query.label == "yes"))
        for (kind, axis), same in sorted(agree.items()):
            print(f"{kind}, {axis}: {sum(same):,} of {len(same):,} agree with CLEVR ({np.mean(same):.2%})")


if __name__ == "__main__":
    main()
