"""The command `graph`."""

import json
import sys
from itertools import batched
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import semlens
from semlens.cli.language import input_lines
from semlens.cli.options import Json
from semlens.cli.printing import printable

_LINES_AT_ONCE = 4096


def graph(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="One caption a line. Without it, standard input is read.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="M", help="A text-to-text parser, by name or folder, in place of the shipped one.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn captions into scene graphs: entities, attributes, counts and relations.

    \b
    Example:
      echo "two dogs sitting on a red sofa" | semlens graph
    """
    typed = (file is None or str(file) == "-") and sys.stdin.isatty()
    for captions in batched(input_lines(file), 1 if typed else _LINES_AT_ONCE, strict=False):
        for result in semlens.graph(list(captions), model):
            related = {name for triple in result["triples"] for name in triple[::2]}
            alone = [[entity["name"]] for entity in result["entities"] if entity["name"] not in related]
            written = ", ".join(f"({', '.join(parts)})" for parts in result["triples"] + alone)
            print(json.dumps(result) if as_json else printable(written))
