"""The command `rewrite`, which gives a line out for each line in."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from semlens.cli.language import input_lines
from semlens.cli.options import Json

Sentences = Annotated[
    Path | None, Argument(metavar="[FILE]", help="One statement or caption a line. Without it, standard input is read.")
]
Seed = Annotated[int, Option(metavar="N", help="Chooses among the rewrites that a transformation allows.")]
Transformations = Annotated[
    str | None, Option(metavar="A,B", help="Only these, such as negation,noun_synonym. All 13 are tried without it.")
]


def rewrite(
    file: Sentences = None, seed: Seed = 0, as_json: Json = False, transformations: Transformations = None
) -> None:
    """Rewrite statements in up to 13 ways that keep or invert their truth. Tabs part the rewrites of a line.

    \b
    Example:
      echo "There are exactly two dogs on the sofa." | semlens rewrite --json
    """
    from semlens.language import rewriting

    rewriting.rewrite("", transformations=transformations)  # A wrong name is reported before any input is awaited.
    read = declined = 0
    for sentence in input_lines(file):
        rewrites = rewriting.rewrite(sentence, seed=seed, transformations=transformations)
        read, declined = read + bool(sentence), declined + bool(sentence and not rewrites)
        if as_json:
            print(json.dumps({"sentence": sentence, "rewrites": rewrites}))
        else:
            print("\t".join(f"{made['relation']}: {made['text']}" for made in rewrites))
    if declined:
        why = "not plain English statements, or unclear" if transformations is None else "no such rewrite is safe"
        print(f"Declined {declined:,} of {read:,}: {why}.", file=sys.stderr)
