"""Two runs side by side, paired by image."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semlens.auditing import run_folder
from semlens.auditing.figures import Key, count_image, nest
from semlens.auditing.intervals import paired_difference
from semlens.core import RunError


@dataclass(frozen=True, slots=True)
class _Image:
    questions: int
    counts: dict[Key, tuple[float, int]]


def compare(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> dict[str, Any]:
    """Each figure of the second run less that of the first, with a 95% interval, on the images in both.

    result = semlens.compare("before", "after")
    print(result["figures"]["contradiction_rate"]["difference"])
    """
    folders = [own.parent if own.is_file() else own for own in map(Path, (first, second))]
    summaries = [run_folder.read_summary(folder) for folder in folders]
    keys: dict[Key, Key] = {}
    before, after = (_read(folder, keys) for folder in folders)
    pairs = [(image, after[digest]) for digest, image in before.items() if digest in after]
    if not pairs:
        raise RunError(f"{first} and {second} have no image in common. Audit both models on the same input.")
    differences = {}
    for key in keys:
        a, b = ([pair[side].counts.get(key, (0, 0)) for pair in pairs] for side in (0, 1))
        if any(total for _, total in a) and any(total for _, total in b):
            used = [(x, y) for x, y in zip(a, b, strict=True) if x[1] or y[1]]
            differences[key] = paired_difference(*zip(*used, strict=True))
    runs = [
        {"run": str(folder), "model": s["model"]["name"], "images": s["images"], "verdict": s["verdict"]}
        | {"trained_on": s.get("trained_on", 0)}
        for folder, s in zip(folders, summaries, strict=True)
    ]
    return {
        "first": runs[0],
        "second": runs[1],
        "images": len(pairs),
        "images_with_same_questions": sum(a.questions == b.questions for a, b in pairs),
        **nest(differences),
    }


def _read(folder: Path, keys: dict[Key, Key]) -> dict[str, _Image]:
    """Each image by its content. `keys` collects the figures seen, and lets all images share one copy."""
    images = {}
    for rows in run_folder.read_images(folder):
        try:
            counts = {keys.setdefault(k, k): v for k, v in count_image(rows).items() if not k[0].startswith("always_")}
        except (KeyError, ValueError) as error:
            raise RunError(
                f"{folder / run_folder.ANSWERS} lacks a row or a formula that others of {rows[0].image} rest on. "
                "Run its audit again to rewrite it."
            ) from error
        images[rows[0].image_digest] = _Image(hash(frozenset(row.key for row in rows)), counts)
    return images
