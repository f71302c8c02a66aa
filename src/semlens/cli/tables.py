"""Results as tables for the terminal."""

from pathlib import Path
from typing import Any

from rich.text import Text

from semlens.auditing.run_folder import REPORT
from semlens.auditing.wording import (
    FIGURES,
    constant_score,
    families,
    interval,
    percent,
    plain_kinds,
    repaired_score,
    types,
)
from semlens.cli import printing
from semlens.cli.printing import counted, print_reasons, print_skipped, printable

_STYLES = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}
_LISTED_TYPES = 12
# With more kinds than this, only the report lists their families.
_KINDS_IN_FULL = 3


def print_summary(summary: dict[str, Any], out: Path) -> None:
    console = printing.console()
    verdict = summary["verdict"]
    console.print(Text.assemble((verdict["status"].upper(), _STYLES[verdict["status"]]), f": {verdict['reason']}"))
    console.print(
        f"{printable(summary['model']['name'])}: {_images(summary)}, "
        f"{summary['questions']:,} questions, {summary['seconds']:.1f} s"
    )
    _print_trained_on(summary)
    repaired = summary["repaired"] is not None
    table = printing.table("", "Model", "95% interval", *["Repaired"] * repaired, "Always yes", "Always no")
    for title, rates, name in _lines(summary):
        constants = (percent(constant_score(rates, word, name)) for word in ("yes", "no"))
        bounds = "" if name == "answered" else interval(rates[name])
        after = [percent(repaired_score(rates, name))] * repaired
        table.add_row(title, percent(rates[name]["value"]), bounds, *after, *constants)
    console.print(table)
    if repaired and not summary["probes"].keys() <= {"logic", "options", "given"}:
        console.print("Repair mends not, and, or, and the order of options. Other contradictions stay.")
    if summary["input"]["kind"] not in ("COCO", "GQA"):
        print_reasons(console, "Records left out", summary["input"]["left_out"])
        print_reasons(console, "Declined", summary["declined"])
    print_skipped(console, summary, "summary.json")
    console.print(f"Report: {printable(str(out / REPORT))}", soft_wrap=True)


def print_requests(counts: dict[str, Any]) -> None:
    most = counts["requests_at_most"]
    bound = f" (at most {most:,})" * (most > counts["requests"])
    print(f"{counts['requests']:,} requests{bound} for {counts['questions']:,} questions on {_images(counts)}.")
    print("Nothing was sent. Retries, and the checks on a noisy server, are not counted.")


def print_comparison(result: dict[str, Any]) -> None:
    console = printing.console()
    for side in ("first", "second"):
        run = result[side]
        line = f"{side.capitalize()}: {run['run']} ({run['model']}, {run['verdict']['status']})"
        console.print(printable(line), soft_wrap=True)
        _print_trained_on(run)
    console.print(f"{_images(result)} in common, {result['images_with_same_questions']:,} with the same questions")
    print_changes(result, "First", "Second")


def print_changes(result: dict[str, Any], first: str, second: str) -> None:
    console, table = printing.console(), printing.table("", first, second, "Change", "95% interval", "")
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
    kinds = [(kind.capitalize(), probe["figures"]) for kind, probe in result["probes"].items()]
    if len(kinds) <= _KINDS_IN_FULL:
        found = (f for kind, probe in result["probes"].items() for f in families(kind, probe, "contradiction_rate"))
        kinds = [(title, rates) for title, _, rates in found]
    ways = {name: values for name, values in types(result) if len(values) <= _LISTED_TYPES}
    if len(ways) > 1:  # The file's own types say more.
        ways.pop("asked as", None)
    under = {"contradiction_rate": kinds, "vqa_accuracy": [value for values in ways.values() for value in values]}
    under["plain_accuracy"] = [(kind.capitalize(), probe["figures"]) for kind, probe in plain_kinds(result)]
    lines = []
    for name, title in FIGURES.items():
        lines += [(title, result["figures"], name), *((f"  {printable(t)}", r, name) for t, r in under.get(name, ()))]
    return [(title, rates, name) for title, rates, name in lines if name in rates]


def _print_trained_on(run: dict[str, Any]) -> None:
    if count := run.get("trained_on"):  # Older summaries lack it.
        printing.console().print(f"It was trained on {count:,} of these images, so it may do worse on others.")


def _images(result: dict[str, Any]) -> str:
    return counted(result["images"], "image")
