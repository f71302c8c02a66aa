"""Results as tables for the terminal."""

from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from semlens.auditing.run_folder import REPORT
from semlens.auditing.wording import FAMILIES, FIGURES, constant_score, families, interval, percent

_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}
_LISTED_SKIPS = 10


def print_summary(summary: dict[str, Any], out: Path) -> None:
    console = _console()
    verdict = summary["verdict"]
    console.print(Text.assemble((verdict["status"].upper(), _STYLES[verdict["status"]]), f": {verdict['reason']}"))
    console.print(
        f"{_printable(summary['model']['name'])}: {_images(summary)}, "
        f"{summary['questions']:,} questions, {summary['seconds']:.1f} s"
    )
    table = _table("", "Model", "95% interval", "Always yes", "Always no")
    for title, rates, name in _lines(summary):
        constants = (percent(constant_score(rates, word, name)) for word in ("yes", "no"))
        bounds = "" if name == "answered" else interval(rates[name])
        table.add_row(title, percent(rates[name]["value"]), bounds, *constants)
    console.print(table)
    for item in summary["skipped_images"][:_LISTED_SKIPS]:
        console.print(_printable(f"Skipped {item['image']}: {item['reason']}"), soft_wrap=True)
    if summary["skipped"] > _LISTED_SKIPS:
        console.print(f"{summary['skipped']:,} skipped in all; summary.json names them.")
    console.print(f"Report: {_printable(str(out / REPORT))}", soft_wrap=True)


def print_comparison(result: dict[str, Any]) -> None:
    console = _console()
    for side in ("first", "second"):
        run = result[side]
        line = f"{side.capitalize()}: {run['run']} ({run['model']}, {run['verdict']['status']})"
        console.print(_printable(line), soft_wrap=True)
    console.print(f"{_images(result)} in common, {result['images_with_same_questions']:,} with the same questions")
    table = _table("", "First", "Second", "Change", "95% interval", "")
    for title, rates, name in _lines(result):
        d = rates[name]
        change, bounds = f"{d['difference'] * 100:+.1f}", f"{d['low'] * 100:+.1f} to {d['high'] * 100:+.1f}"
        table.add_row(
            title, percent(d["first"]), percent(d["second"]), change, bounds, "*" * (d["low"] * d["high"] > 0)
        )
    console.print(table)
    console.print("Changes are in points. * marks an interval that leaves out zero.")


def _lines(result: dict[str, Any]) -> list[tuple[str, dict[str, Any], str]]:
    """Each line's title, and the figures and name under which to find it."""
    lines = [(title, result["figures"], name) for name, title in FIGURES.items()]
    lines[1:1] = [
        (f"  {FAMILIES[family][0]}", rates, "contradiction_rate")
        for probe in result["probes"].values()
        for family, rates in families(probe)
    ]
    return [(title, rates, name) for title, rates, name in lines if name in rates]


def _images(result: dict[str, Any]) -> str:
    return f"{result['images']:,} image{'s' * (result['images'] != 1)}"


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def _table(first: str, *headers: str) -> Table:
    columns = (Column(header, justify="right", no_wrap=True) for header in headers)
    return Table(first, *columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def _printable(text: str) -> str:
    """File names may hold escape sequences, which a terminal would obey."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
