"""The files of a run folder: their names, and writing and reading them."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from semlens.auditing.rows import Row
from semlens.core import RunError
from semlens.runtime import replacing, store

# The version of summary.json and answers.jsonl together.
FORMAT = 1
ANSWERS, SUMMARY, REPORT = "answers.jsonl", "summary.json", "report.html"
_PASSED_ON = ("adapter_model.safetensors", "model.safetensors", "augment.json")


def check_usable(folder: Path) -> None:
    """Refuse a folder whose results no store vouches for, since writing there would destroy them, and one that
    is made to be passed on, since a report shows the images."""
    if folder.exists() and not folder.is_dir():
        raise RunError(f"--out {folder} is a file. Give a folder.")
    taken = [name for name in (ANSWERS, SUMMARY, REPORT, *_PASSED_ON) if (folder / name).exists()]
    if taken and not (folder / store.FILE_NAME).exists():
        raise RunError(f"{folder} already holds {taken[0]}, from something else. Choose another --out.")


def write_results(folder: Path, summary: dict[str, Any], report: str) -> None:
    for name, text in ((REPORT, report), (SUMMARY, json.dumps(summary, indent=2) + "\n")):
        with replacing(folder / name) as file:
            file.write(text.encode(errors="backslashreplace"))


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / SUMMARY
    try:
        summary = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    except OSError as error:
        raise RunError(
            f"Cannot read {path}: {error.strerror}. Give the --out folder of an audit that has finished."
        ) from error
    except ValueError as error:
        raise RunError(f"{path} is damaged: {error}. Run its audit again to rewrite it.") from error
    if summary.get("format") != FORMAT:
        raise RunError(f"{path} is not a summary in format {FORMAT}. If a newer semlens wrote it, upgrade.")
    match summary:
        case {"model": {"name": _}, "images": _, "verdict": {"status": _}}:
            return summary
    raise RunError(f"{path} lacks its model, images or verdict. Run its audit again to rewrite it.")


def read_images(folder: Path) -> Iterator[list[Row]]:
    """The rows of a finished run, an image at a time."""
    seen = set()
    for image, rows in groupby(_read_rows(folder / ANSWERS), lambda row: row.image):
        if image in seen:
            raise RunError(f"{folder / ANSWERS} has the rows of {image} apart. Run its audit again to rewrite it.")
        seen.add(image)
        yield list(rows)


def _read_rows(path: Path) -> Iterator[Row]:
    decoder, number = msgspec.json.Decoder(Row), 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):  # noqa: B007
                if line.strip():
                    yield decoder.decode(line)
    except (OSError, ValueError) as error:
        raise RunError(f"Cannot read {path}, line {number}: {error}. Run its audit again to rewrite it.") from error
