"""The command `resplit`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli import options
from semlens.cli.printing import console, counted, print_reasons, print_skipped, printable, table

_FIGURES = {
    "prior": "Blind: commonest train answer",
    "inverted_prior": "Blind: inverted prior",
    "answers_seen_in_train": "Answer occurs in train",
}


def resplit(
    input: Annotated[Path, Argument(metavar="INPUT", help="A file or folder of questions with answers.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    images: options.Images = None,
    splits: Annotated[
        str | None,
        Option(metavar="NAME=SHARE,...", help="Shares of the questions. By default train=0.6,validation=0.1,test=0.3."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the choice of images.")] = 0,
    as_json: options.Json = False,
) -> None:
    """Split questions so that the usual answers in train are not those in test.

    As in VQA-CP, a model that guesses from the words then fails the test. Validation has the priors of train, and no
    image is on two sides.

    \b
    Example:
      semlens resplit questions.csv --out changed/
    """
    summary = semlens.resplit(input, out, images=images, splits=splits, seed=seed)
    if as_json:
        print(json.dumps(summary))
    else:
        _print_sides(summary)
        _print_notes(summary, out)


def _print_sides(summary: dict[str, Any]) -> None:
    terminal, sides = console(), table("", *map(str.capitalize, summary["splits"]))
    terminal.print(
        f"{counted(summary['questions'], 'question')} of {counted(len(summary['types']), 'type')} on "
        f"{counted(summary['images'], 'image')}, {summary['seconds']:.1f} s"
    )
    for name in ("images", "questions"):
        sides.add_row(name.capitalize(), *(f"{side[name]:,}" for side in summary["splits"].values()))
    for name, title in _FIGURES.items():
        for split, label in (("resplit", title), ("random", "  in a random split")):
            sides.add_row(label, *(f"{rate:.1%}" for rate in summary["baselines"][split][name].values()))
    terminal.print(sides)


def _print_notes(summary: dict[str, Any], out: Path) -> None:
    terminal = console()
    print_reasons(terminal, "Left out", summary["left_out"])
    print_skipped(terminal, summary, "resplit.json")
    notes = {
        "No choice of images moved the priors enough, so test was thinned. left_out.jsonl has those questions; "
        "their images belong to test.": summary["thinned"],
        "The shift is weak: train's prior does nearly as well on test as it would with no shift.": summary["weak"],
        f"Answers that are none of their question's options are kept apart, as unlisted_answers "
        f"({summary['unlisted_answers']:,}).": summary["unlisted_answers"],
        "No image was found, so images were told apart by name, and a copy may be on two sides. If you have them, "
        "run again with --images.": not summary["input"]["has_images"],
    }
    for note in filter(notes.get, notes):
        terminal.print(note)
    terminal.print(f"Wrote {printable(str(out))}", soft_wrap=True)
