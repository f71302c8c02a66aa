"""The commands `negate` and `parse`, which give a line out for each line in."""

import io
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument

import semlens
from semlens.cli.options import Json
from semlens.cli.printing import printable
from semlens.core import InputError

Questions = Annotated[
    Path | None, Argument(metavar="[FILE]", help="One question a line. Without it, standard input is read.")
]


def negate(file: Questions = None, as_json: Json = False) -> None:
    """Negate yes/no questions in place. A question that is declined gives an empty line.

    \b
    Example:
      echo "Is the man watching TV?" | semlens negate
    """
    asked = declined = 0
    for question in input_lines(file):
        negation = semlens.negate(question)
        asked, declined = asked + bool(question), declined + bool(question and not negation)
        print(json.dumps({"question": question, "negation": negation}) if as_json else printable(negation or ""))
    if declined:
        print(f"Declined {declined:,} of {asked:,}: not yes/no questions, or unclear.", file=sys.stderr)


def parse(file: Questions = None, as_json: Json = False) -> None:
    """Show the plain parts of each question, and how not, and, or join them.

    \b
    Example:
      echo "Is the dog brown and not asleep?" | semlens parse
    """
    for question in input_lines(file):
        formula = semlens.parse(question)
        if as_json:
            print(json.dumps({"question": question, "formula": formula.to_json(), "parts": formula.atoms()}))
        else:
            print(printable(formula.substitute("[{}]".format).bracketed()) if question else "")


def input_lines(file: Path | None) -> Iterator[str]:
    if file and str(file) != "-":
        from semlens.formats.text import read_lines

        if " " in str(file) and not os.path.lexists(file):
            raise InputError(f"There is no file {str(file)!r:.200}. If that is the text, pipe it in with echo.")
        lines = read_lines(file)
    else:
        lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
    try:
        yield from (" ".join(line.replace("\0", "").split()) for line in lines)
    except UnicodeDecodeError as error:
        raise InputError("Standard input is not UTF-8 text. Convert it to UTF-8.") from error
