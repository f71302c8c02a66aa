"""Coverage and speed of `mutations`, whether a detector still finds what was removed, and a contact sheet.

python benchmarks/mutations.py instances.json [--images DIR] [--sheet FILE] [--boxes-only] [--inpainter FILE]
"""

import argparse
import io
import time
from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import cv2
from PIL import Image, ImageDraw, ImageOps
from pycocotools.mask import iou

from semlens.auditing.intervals import ClusteredRate
from semlens.augmentation.job import plan
from semlens.core import Edit, Entity, Query, Scene
from semlens.formats import Photo, Sample
from semlens.language import noun
from semlens.probes import ProbeMaker, Tools
from semlens.probes.detection import DEFAULT_DETECTOR, detected_scene
from semlens.probes.editing.removal import Removal

EDGE, BUDGET = 448, 48
# A detection counts from this confidence. It must overlap the instance this much before, and less than this after.
CONFIDENCE, FOUND, STILL_THERE = 0.5, 0.5, 0.3
CELL, COLUMNS, PAIRS = (320, 240), 3, 24


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--sheet", type=Path, default=Path("mutations.png"))
    parser.add_argument("--boxes-only", action="store_true", help="ignore the masks")
    parser.add_argument("--inpainter")
    parser.add_argument("--detector", default=DEFAULT_DETECTOR)
    parser.add_argument("--checks", type=int, default=50, help="the most edited pictures to show the detector")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    samples = [sample for sample in plan(args.data, images=args.images, probes="mutations").samples if sample.exists()]
    samples = [without_masks(sample) for sample in samples] if args.boxes_only else samples
    maker = ProbeMaker(samples, 0, "clear", None, Tools(inpainter=args.inpainter))

    def asked(index: int, photo: Photo, declined: Counter[str]) -> list[Query]:
        return [q for probe in maker.make(index, photo, None, ["mutations"], BUDGET, declined) for q in probe.queries]

    declined = Counter[str]()
    made = [asked(index, Photo(sample.read()), declined) for index, sample in enumerate(samples)]
    edits = [(sample, edit) for sample, queries in zip(samples, made, strict=True) for edit in edits_of(queries)]
    telling = sum(any(q.edit and not q.family.startswith("control") for q in queries) for queries in made)
    print(f"{len(samples)} images: {sum(map(bool, made))} edited, {telling} with an edit that changes an answer")
    print(f"{len(edits)} edits, {sum(map(len, made))} questions:", dict(Counter(q.family for qs in made for q in qs)))
    print("declined:", dict(declined.most_common()))
    if not edits:
        return

    files = [jpeg(ImageOps.contain(Photo(sample.read()).picture, (EDGE, EDGE))) for sample in samples]
    started = time.process_time()
    done = [jpeg(e.render()) for at, data in enumerate(files) for e in edits_of(asked(at, Photo(data), Counter()))]
    print(f"{len(done) / (time.process_time() - started):.1f} edits a second of one core at {EDGE} pixels, "
          "with all decoding, the declined images and JPEG encoding")  # fmt: skip

    contact_sheet(edits[:: -(-len(edits) // PAIRS)]).save(args.sheet)
    print(f"wrote {args.sheet}")
    removals = [(sample, edit.render.__self__) for sample, edit in edits if isinstance(edit.render.__self__, Removal)]
    if (gone := really_gone(removals[: args.checks], Tools(detector=args.detector))).total:
        rate = gone.estimate()
        print(f"gone: {rate['count']:.0f} of the {rate['total']} removed instances that {args.detector} had found in "
              f"{rate['images']} images, {rate['value']:.1%} (95% interval {rate['low']:.1%} to {rate['high']:.1%}), "
              f"at confidence {CONFIDENCE}, IoU {FOUND} before and {STILL_THERE} after")  # fmt: skip


def without_masks(sample: Sample) -> Sample:
    if sample.scene is None:
        return sample
    entities = tuple(replace(entity, mask=None, area=None) for entity in sample.scene.entities)
    return replace(sample, scene=replace(sample.scene, entities=entities))


def edits_of(queries: list[Query]) -> list[Edit]:
    return list(dict.fromkeys(query.edit for query in queries if query.edit))


def jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=95, subsampling=0)
    return buffer.getvalue()


def really_gone(removals: list[tuple[Sample, Removal]], tools: Tools) -> ClusteredRate:
    """Of the removed instances that the detector finds in the original."""
    rate = ClusteredRate()
    for sample, group in groupby(removals, key=lambda pair: pair[0]):
        before, verdicts = detected_scene(Photo(sample.read()), tools), []
        for _, removal in group:
            if found := [gone for gone in removal.gone if best_overlap(gone, sample.scene, before) >= FOUND]:
                after = detected_scene(Photo(jpeg(removal.render())), tools)
                verdicts += [best_overlap(gone, sample.scene, after) < STILL_THERE for gone in found]
        if verdicts:
            rate.add(sum(verdicts), len(verdicts))
    return rate


def best_overlap(entity: Entity, scene: Scene, detected: Scene) -> float:
    """The IoU of its box with the nearest detection of the same name."""

    def box(thing: Entity, within: Scene) -> list[float]:
        left, top, right, bottom = (edge * scene.width / within.width for edge in thing.xyxy)
        return [left, top, right - left, bottom - top]

    same = [e for e in detected.entities if e.confidence >= CONFIDENCE and noun(e.name) == noun(entity.name)]
    return float(iou([box(other, detected) for other in same], [box(entity, scene)], [0]).max()) if same else 0


def contact_sheet(edits: list[tuple[Sample, Edit]]) -> Image.Image:
    width, height = 2 * CELL[0] + 12, CELL[1] + 24
    sheet = Image.new("RGB", (COLUMNS * width, -(-len(edits) // COLUMNS) * height), "white")
    for place, (sample, edit) in enumerate(edits):
        left, top = place % COLUMNS * width, place // COLUMNS * height
        ImageDraw.Draw(sheet).text((left, top + 2), f"{sample.name}: {edit.name}", "black", font_size=14)
        for side, picture in enumerate((Photo(sample.read()).picture, edit.render())):
            sheet.paste(ImageOps.contain(picture, CELL), (left + side * (CELL[0] + 2), top + 20))
    return sheet


if __name__ == "__main__":
    main()
