"""The commands under `caption`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import semlens
from semlens.cli.options import Json
from semlens.cli.printing import console, counted, printable, table

caption = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Score captions, systems and metrics.\n\n\b\nExample:\n  semlens caption score captions.jsonl",
)

_NAMES = "bleu1 to bleu4, rouge_l, cider (those six by default), sparcs, mima, spurts, smurf, graph_f, lens, or all"
Metrics = Annotated[str | None, Option(metavar="A,B", help=f"{_NAMES}.")]
References = Annotated[
    list[Path] | None, Option(metavar="FILE", help="References with the same ids, or line for line. May be repeated.")
]
Frequencies = Annotated[Path | None, Option(metavar="FILE", help="For CIDEr, from `caption frequencies`.")]
Resamples = Annotated[int, Option(metavar="N", help="For the intervals.")]
Seed = Annotated[int, Option(metavar="N", help="Seeds the resamples.")]
Device = Annotated[str, Option(metavar="NAME", help="For the neural metrics: auto, cpu, cuda, cuda:N or mps.")]


@caption.command()
def score(
    file: Annotated[Path, Argument(metavar="FILE", help="JSON Lines, CSV, COCO results, or one caption a line.")],
    references: References = None,
    metrics: Metrics = None,
    frequencies: Frequencies = None,
    intervals: Annotated[bool, Option("--intervals", help="Add 95% intervals, by the bootstrap.")] = False,
    explain: Annotated[bool, Option("--explain", help="Print each caption's lens score, with its reasons.")] = False,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Score captions against references. A line of FILE is {"candidate": ..., "references": [...]}.

    \b
    Example:
      semlens caption score results.json --references captions_val2017.json --metrics bleu4,cider,lens
    """
    result = semlens.caption_score(
        file, references, metrics=f"{metrics or ''},lens" if explain else metrics, frequencies=frequencies,
        intervals=intervals, resamples=resamples, seed=seed, device=device,
    )  # fmt: skip
    if as_json:
        print(json.dumps(result))
        return
    if explain:
        _print_explanations(result)
    scores = table(counted(len(result["items"]), "caption"), "Score", *["95% interval"] * intervals)
    for name, value in result["corpus"].items():
        scores.add_row(name, f"{value:.4f}", *([_ends(result["intervals"][name], ".4f")] if intervals else []))
    console().print(scores)


@caption.command()
def compare(
    first: Annotated[Path, Argument(metavar="FIRST", help="One system's captions.")],
    second: Annotated[Path, Argument(metavar="SECOND", help="Another's, of the same images.")],
    references: References = None,
    metrics: Metrics = None,
    frequencies: Frequencies = None,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Test whether two systems differ, image by image.

    \b
    Example:
      semlens caption compare old.json new.json --references captions_val2017.json
    """
    result = semlens.caption_compare(
        first, second, references, metrics=metrics, frequencies=frequencies, resamples=resamples, seed=seed,
        device=device,
    )  # fmt: skip
    if as_json:
        print(json.dumps(result))
        return
    scores = table(counted(result["images"], "image"), "First", "Second", "Change", "95% interval", "p")
    for name, row in result["metrics"].items():
        figures = f"{row['first']:.4f}", f"{row['second']:.4f}", f"{row['difference']:+.4f}"
        scores.add_row(name, *figures, _ends(row, "+.4f"), f"{row['p_value']:.2g}")
    console().print(scores)


@caption.command()
def correlate(
    file: Annotated[Path, Argument(metavar="FILE", help="Captions with ratings, or pairs with the better one.")],
    metrics: Annotated[str | None, Option(metavar="A,B", help=f"{_NAMES}; or your own, as file.py:function.")] = None,
    columns: Annotated[str | None, Option(metavar="A,B", help="Columns of FILE with other metrics' scores.")] = None,
    frequencies: Frequencies = None,
    resamples: Resamples = 200,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Measure how well metrics agree with people. A line of FILE has candidate, references and ratings.

    \b
    Example:
      semlens caption correlate rated.jsonl --metrics cider,lens,mine.py:score
    """
    result = semlens.caption_correlate(
        file, metrics=metrics, columns=columns or (), frequencies=frequencies, resamples=resamples, seed=seed,
        device=device,
    )  # fmt: skip
    if as_json:
        print(json.dumps(result))
        return
    size = counted(result["ratings"], "rating") if "ratings" in result else counted(result["pairs"], "pair")
    figures = table(f"{size}, {counted(result['images'], 'image')}", "", "Value", "95% interval")
    for name, rows in result["metrics"].items():
        for place, (title, row) in enumerate(rows.items()):
            figures.add_row(printable(name) * (not place), printable(title), _number(row["value"]), _ends(row, ".3f"))
    console().print(figures)


@caption.command()
def systems(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="People's captions, and then each system's.")],
    references: References = None,
    names: Annotated[
        str | None, Option(metavar="A,B", help="Their names. A single FILE has a caption of each in turn.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the ellipses, as PNG, SVG or PDF.")] = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Show how far systems overlap with people in meaning and style, as SMURF does.

    \b
    Example:
      semlens caption systems human.json old.json new.json --references others.json --plot systems.png
    """
    result = semlens.caption_systems(files, references, names=names, plot=plot, device=device)
    if as_json:
        print(json.dumps(result))
        return
    rows = table("", "SPARCS", "MIMA", "SPURTS", "SMURF", "Overlap", "Grammar penalty")
    for name, row in result["systems"].items():
        rows.add_row(printable(name), *map(_number, row.values()))
    console().print(rows)


@caption.command()
def frequencies(
    files: Annotated[list[Path], Argument(metavar="REFERENCES...", help="References with ids, such as COCO's.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to store them, as JSON.")],
    as_json: Json = False,
) -> None:
    """Store CIDEr's document frequencies, so that it can score a single caption.

    \b
    Example:
      semlens caption frequencies captions_train2017.json --out frequencies.json
    """
    found = semlens.caption_frequencies(files, out)
    said = f"Wrote {printable(str(out))}: {counted(len(found.counts), 'n-gram')} of {found.images:,} images"
    print(json.dumps({"images": found.images, "ngrams": len(found.counts)}) if as_json else said)


def _print_explanations(result: dict[str, Any]) -> None:
    for key, item, reasons in zip(result["ids"], result["items"], result["explanations"], strict=True):
        print(printable(f"{key}: {item['lens']:.3f}  {reasons['candidate']}"))
        conflicts = [f"{each['candidate']} (against: {each['reference']})" for each in reasons["contradicted"]]
        for title, found in (reasons | {"contradicted": conflicts}).items():
            if found and title != "candidate":
                print(printable(f"  {title}: {', '.join(found)}"))


def _number(value: float | None) -> str:
    return "none" if value is None else f"{value:.3f}"


def _ends(row: dict[str, Any], layout: str) -> str:
    return "" if row["low"] is None else f"{row['low']:{layout}} to {row['high']:{layout}}"
