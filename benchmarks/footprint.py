"""Start-up time, and the time and peak memory of whole commands as their input grows (Linux).

python benchmarks/footprint.py DATA
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from shared_steps import arguments

SEMLENS = (sys.executable, "-m", "semlens")


def coin(image: object, question: str) -> float:
    """A model that costs nothing, so that only the audit's own work is measured."""
    return zlib.crc32(question.encode()) % 100 / 100


def run(*command: object) -> tuple[float, float]:
    """A command's seconds, and its peak resident memory in GB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def show(title: str, *command: object) -> None:
    seconds, peak = run(*SEMLENS, *command)
    print(f"{title:<45} {seconds:7.1f} s {peak:6.3f} GB", flush=True)


def main() -> None:
    args = arguments(__doc__, limit=20).parse_args()
    helping, importing = (
        statistics.median(run(*command)[0] for _ in range(7))
        for command in ((*SEMLENS, "--help"), (sys.executable, "-c", "import torch"))
    )
    print(f"--help {helping:.3f} s, import torch {importing:.3f} s: {helping / importing:.2f} of it", flush=True)

    photos = sorted((args.data / "images").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        for count in (100, 1000, 10_000):
            folder, out = Path(scratch, f"photos{count}"), Path(scratch, f"run{count}")
            folder.mkdir()
            for index in range(count):  # Bytes after a JPEG's end make it a new file with the same picture.
                (folder / f"{index}.jpg").write_bytes(photos[index % len(photos)].read_bytes() + b"%d" % index)
            command = ("audit", folder, "--model", f"{__file__}:coin", "--out", out)
            show(f"audit, callable, {count} images", *command)
            show("  the same command again", *command)
            show("  compare", "compare", out, out)
        size = ("--image-size", args.image_size) if args.image_size else ()
        command = ("audit", args.data / "images", "--model", args.model, "--out", Path(scratch, "real"), *size)
        show(f"audit, real model, {args.limit} images", *command, "--limit", args.limit)


if __name__ == "__main__":
    main()
