"""`semlens psl` beside pslpython on the drug interactions, and beside an exact solver on random programs.

    python benchmarks/psl.py PSL/drug-interaction [--peer-python PEER/bin/python] [--copies 10] [--random 500]

PEER is an environment with pslpython, and Java is on PATH. Each run is a fresh process that reads plain files and
prints every value. semlens prices both sets of values. `--copies` also times so many unconnected copies of the data.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from semlens.core import InputError
from semlens.formats.atoms import read_atoms
from semlens.softlogic import Program
from semlens.softlogic.database import Columns

SIMILARITIES = {"ATC": "atc", "SideEffect": "sideeffects", "GO": "go"} | {
    n: n for n in ("ligand", "chemical", "seq", "dist")
}
OBSERVED = {f"{name}Similarity": f"similarity_{file}" for name, file in SIMILARITIES.items()}
OBSERVED |= {"validInteraction": "valid_interactions_obs", "interacts": "interacts_obs"}
TABLES = [*(("observed", *pair) for pair in OBSERVED.items()), ("target", "interacts", "interacts_target")]


def unpack(data: Path, folder: Path, copies: int) -> None:
    for *_, file in TABLES:
        rows = [
            line.split("\t") for line in gzip.decompress((data / f"{file}.tsv.gz").read_bytes()).decode().splitlines()
        ]
        lines = ([str(int(drug) + 1000 * copy) for drug in row[:2]] + row[2:] for copy in range(copies) for row in rows)
        (folder / file).write_text("".join("\t".join(line) + "\n" for line in lines))


def timed(name: str, *command: object) -> tuple[dict, float, float]:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        output, (_, _, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss / 1024
    print(f"{name}: {seconds:.2f} s, {megabytes:,.0f} MB")
    return json.loads(output.splitlines()[-1]), seconds, megabytes


def priced(rules: Path, folder: Path, rows: list[list]) -> str:
    observed = {name: Columns(*read_atoms(folder / file, name, 2), file) for name, file in OBSERVED.items()}
    problem = Program(rules.read_text()).ground(observed, {"interacts": [row[:2] for row in rows]}).problem
    costs, hard = problem.costs(np.array([row[2] for row in rows])), np.isinf(problem.weights)
    return (
        f"objective {costs[~hard] @ problem.weights[~hard]:.4f}, hard rules violated by at most {costs[hard].max():.1e}"
    )


def against_exact(count: int) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    import random_programs

    errors, infeasible, disagreements = [], 0, 0
    for seed in range(1000, 1000 + count):
        drawn = random_programs.draw(seed, constants=4 + seed % 5)
        least = random_programs.exact(drawn)
        try:
            found = Program(drawn.text).solve(drawn.observed, drawn.target).objective
        except InputError:
            found = None
        infeasible, disagreements = infeasible + (least is None), disagreements + ((least is None) != (found is None))
        errors += [abs(found - least) / max(least, 1)] if None not in (least, found) else []
    print(f"{count} programs: objectives within {max(errors):.1e}; {infeasible} infeasible, {disagreements} disputed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python")
    parser.add_argument("--copies", type=int)
    parser.add_argument("--random", type=int)
    args = parser.parse_args()
    rules = args.data / "rules.psl"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = sys.executable, "-m", "semlens", "psl", rules, "--json"
        command += tuple(f"--{part}={name}={folder / file}" for part, name, file in TABLES)
        unpack(args.data, folder, 1)
        own, seconds, megabytes = timed("semlens", *command)
        if args.peer_python:
            tables = (f"{part}:{name}:2:{folder / file}" for part, name, file in TABLES)
            peer, *costs = timed("pslpython", args.peer_python, Path(__file__).with_name("psl_peer.py"), rules, *tables)
            print(f"  {costs[0] / seconds:.1f} times as long, and {costs[1] / megabytes:.1f} times the memory")
            print("  pslpython:", priced(rules, folder, peer["values"]["INTERACTS"]))
        print(f"  semlens: {priced(rules, folder, own['values']['interacts'])}; {own['ground_rules']:,} ground rules")
        if args.copies:
            unpack(args.data, folder, args.copies)
            timed(f"semlens, {args.copies} copies", *command)
    if args.random:
        against_exact(args.random)


if __name__ == "__main__":
    main()
