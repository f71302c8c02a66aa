"""`describe` beside the bare model's captions: caption metrics, and invented objects against COCO's labels.

    python benchmarks/descriptions.py COCO [--split val] [--show N]

COCO holds images/, captions.json and instances.json. As in CHAIR (Rohrbach et al., EMNLP 2018), a mention is a word
for one of COCO's classes, and is invented if neither the labels nor a reference has that class.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import semlens
from semlens.formats.classes import class_names
from semlens.formats.images import as_picture
from semlens.knowledge import everyday
from semlens.language import noun
from semlens.reasoning.describing.running import METHODS, Describer

METRICS = ["bleu4", "rouge_l", "cider", "sparcs", "lens"]
SHORT = {
    "table": "dining table",
    "ball": "sports ball",
    "phone": "cell phone",
    "remote": "remote control",
    "racket": "tennis racket",
    "racquet": "tennis racket",
    "mouse": "computer mouse",
    "bat": "baseball bat",
}


def mentions(text: str, names: dict[str, str]) -> set[str]:
    """Two words are tried before one, so that a hot dog is no dog."""
    words, found = re.findall("[a-z]+", text.lower()), set()
    while words:
        size = 2 if words[1:] and noun(" ".join(words[:2])).lemma in names else 1
        colour = words[0] == "orange" and words[1:2] not in ([], ["and"], ["on"], ["in"])
        found |= {names.get(noun(" ".join(words[:size])).lemma)} if not colour else set()
        words = words[size:]
    return found - {None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--show", type=int, default=0)
    parser.add_argument("--metrics", default=",".join(METRICS))
    args = parser.parse_args()
    coco, captions = (json.loads((args.coco / f"{name}.json").read_text()) for name in ("instances", "captions"))
    classes = {n: noun(name).lemma for n, name in class_names({c["id"]: c["name"] for c in coco["categories"]}).items()}
    names = (
        {kind.lemma: own.lemma for kind, own in everyday().category.items()} | SHORT | {n: n for n in classes.values()}
    )
    labels, references = defaultdict(set), defaultdict(list)
    for own in coco["annotations"]:
        labels[own["image_id"]].add(classes[own["category_id"]])
    for own in captions["annotations"]:
        references[own["image_id"]].append(own["caption"])
    images = [image for image in coco["images"] if args.split in image["coco_url"]]
    describer, texts = Describer(), defaultdict(list)
    for number, image in enumerate(images):
        percepts = describer.eyes.see(as_picture(args.coco / "images" / image["file_name"]))
        graph = describer.graph(percepts)
        for name, text in {"bare": percepts.caption, **{m: describer.words(graph, m) for m in METHODS}}.items():
            texts[name].append(text)
            if number < args.show:
                print(f"{image['id']} {name}: {text}")
    for name, own in texts.items():
        said = [(mentions(text, names), image["id"]) for text, image in zip(own, images, strict=True)]
        unlabelled = sum(len(found - labels[key]) for found, key in said)
        invented = sum(len(found - labels[key] - mentions(". ".join(references[key]), names)) for found, key in said)
        total, there = sum(len(found) for found, _ in said), sum(len(labels[image["id"]]) for image in images)
        scores = semlens.caption_score(own, [references[image["id"]] for image in images], metrics=args.metrics)[
            "corpus"
        ]
        print(
            f"{name}: {invented} invented and {unlabelled} unlabelled of {total} mentions; "
            f"{(total - unlabelled) / there:.2f} of the labels named; "
            + ", ".join(f"{metric} {value:.3f}" for metric, value in scores.items())
        )


if __name__ == "__main__":
    main()
