"""Solve a program with pslpython at its defaults, and print the values as `semlens psl --json` does.

    python benchmarks/psl_peer.py RULES observed:NAME:ARITY:FILE ... target:NAME:ARITY:FILE ...

It needs only pslpython and Java. `benchmarks/psl.py` runs it.
"""

import json
import sys
from pathlib import Path

from pslpython.model import Model
from pslpython.partition import Partition
from pslpython.predicate import Predicate
from pslpython.rule import Rule


def main(rules: str, *tables: str) -> None:
    model, predicates = Model("peer"), {}
    for part, name, arity, file in (table.split(":", 3) for table in tables):
        if name not in predicates:
            predicates[name] = Predicate(name, size=int(arity))
            model.add_predicate(predicates[name])
        predicates[name].add_data_file(Partition.TARGETS if part == "target" else Partition.OBSERVATIONS, file)
    for line in filter(str.strip, Path(rules).read_text().splitlines()):
        model.add_rule(Rule(line))
    values = {predicate.name(): frame.to_numpy().tolist() for predicate, frame in model.infer().items()}
    print(json.dumps({"values": values}))


if __name__ == "__main__":
    main(*sys.argv[1:])
