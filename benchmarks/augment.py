"""The speed and memory of `augment`, on a COCO file repeated up to a given number of images.

    python benchmarks/augment.py instances.json --images 10000 [--probes logic] [--workers 2]

The copies link to the same photos. Each run writes a whole imagefolder to a temporary folder.
"""

import argparse
import json
import resource
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

import semlens
from semlens.augmentation import running
from semlens.formats import read_input


def repeated(source: Path, folder: Path, count: int) -> Path:
    data, photos = json.loads(source.read_text("utf-8")), read_input(source).images.resolve()
    by_image = defaultdict(list)
    for annotation in data["annotations"]:
        by_image[annotation["image_id"]].append(annotation)
    (folder / "images").mkdir()
    images, path = [], folder / "instances.json"
    with path.open("wb") as file:
        file.write(b'{"annotations": [')
        separator = b""
        for number in range(count):
            image = data["images"][number % len(data["images"])]
            images.append(image | {"id": number, "file_name": f"{number}.jpg"})
            (folder / "images" / f"{number}.jpg").symlink_to(photos / image["file_name"])
            for annotation in by_image[image["id"]]:
                file.write(separator + msgspec.json.encode(annotation | {"image_id": number}))
                separator = b","
        file.write(b"], " + msgspec.json.encode({"images": images, "categories": data["categories"]})[1:])
    return path


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("instances", type=Path)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--probes", default="logic")
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    marks, seen, add = [], Counter(), running.Manifest.add

    def watched(manifest: running.Manifest, made: object) -> None:
        add(manifest, made)
        if seen["images"] % max(args.images // 4, 1) == 0 or seen["images"] == args.images - 1:
            marks.append((seen["images"] + 1, time.perf_counter(), resident_mb()))
        seen["images"] += 1

    running.Manifest.add = watched
    with tempfile.TemporaryDirectory() as name:
        source = repeated(args.instances, Path(name), args.images)
        summary = semlens.augment(source, Path(name) / "out", probes=args.probes, workers=args.workers, progress=False)
    questions, working = summary["questions"], marks[-1][1] - marks[0][1]
    print(f"{questions:,} questions and {summary['edited_images']:,} edits on {summary['images']:,} images")
    print(f"In all {summary['seconds']:.1f} s, {questions / summary['seconds']:,.0f} questions a second")
    print(f"Once loaded {working:.1f} s, {questions / working:,.0f} questions a second")
    print("Memory: " + ", ".join(f"{mb:.0f} MB after {count:,}" for count, _, mb in marks))
    print(f"Peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
