"""The time of every command, function and endpoint, on a small input and on a large one (Linux).

    python benchmarks/timings DATA own pretrained endpoints [--only NAME ...] [--small]

jobs.py lists them. A command is timed whole, with its peak memory. A function is timed after a call on other input.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import endpoints
from inputs import Inputs
from jobs import OWN, PRETRAINED, Job


def shown(seconds: float) -> str:
    return f"{seconds:.{0 if seconds >= 10 else 1 if seconds >= 0.95 else 2 if seconds >= 0.095 else 3}f} s"


def commanded(line: str, inputs: Inputs) -> str:
    words = shlex.split(line.format(n=inputs.n, names=" ".join(map(str, range(inputs.n)))))
    # GNU time forks the command from a small process, so this one's memory is not counted.
    command = ["/usr/bin/time", "-f", "%M", sys.executable, "-m", "semlens", *words]
    began = time.perf_counter()
    done = subprocess.run(command, cwd=inputs.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        return f"failed: {done.stderr[-300:]}"
    return f"{shown(time.perf_counter() - began)}, {int(done.stderr.split()[-1]) / 1024:,.0f} MB"


def called(call: str, inputs: list[Inputs]) -> list[str]:
    command = [sys.executable, Path(__file__).with_name("calling.py"), call, *(own.folder for own in inputs)]
    done = subprocess.run(command, capture_output=True, text=True)
    return (
        [f"failed: {done.stderr[-300:]}"] if done.returncode else [shown(float(own)) for own in done.stdout.split()[1:]]
    )


def rows(jobs: dict[str, Job], data: Path, place: Path, small_only: bool) -> Iterator[str]:
    made = cache(lambda n, warm: Inputs(data, place / f"{warm}/{n}", n, backwards=warm))
    for name, job in jobs.items():
        inputs = [made(job.small, True), made(job.small, False), *([] if small_only else [made(job.large, False)])]
        for own in inputs:
            own.write_for(f"{job.command} {job.call}")
        cells = [commanded(job.command, own) if job.command else "" for own in inputs[1:]] + called(job.call, inputs)
        yield f"| `{name}` | {job.small:,} and {job.large:,} {job.unit} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=["own", "pretrained", "endpoints"])
    parser.add_argument("--only", nargs="+", default=[*OWN, *PRETRAINED])
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    arguments = parser.parse_args()
    for part in arguments.parts:
        jobs = {name: own for name, own in (OWN if part == "own" else PRETRAINED).items() if name in arguments.only}
        with tempfile.TemporaryDirectory() as place:
            given = arguments.data.resolve(), Path(place)
            for row in endpoints.rows(*given) if part == "endpoints" else rows(jobs, *given, arguments.small):
                print(row, flush=True)


if __name__ == "__main__":
    main()
