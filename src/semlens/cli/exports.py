"""What an export holds, for the terminal."""

from pathlib import Path
from typing import Any

from semlens.cli.printing import console, counted, print_reasons, print_skipped, printable, table

_LISTED_REASONS = 6


def print_export(summary: dict[str, Any], out: Path) -> None:
    terminal = console()
    edited = f" and {counted(summary['edited_images'], 'edit')}" * bool(summary["edited_images"])
    terminal.print(
        f"{counted(summary['questions'], 'question')} from {counted(summary['images'], 'image')}{edited}, "
        f"{summary['seconds']:.1f} s"
    )
    kinds = table("Kind", "Images", "Questions", "Yes", "No")
    for kind, found in summary["probes"].items():
        kinds.add_row(kind, *(f"{found[name]:,}" for name in ("images", "questions", "yes", "no")))
    terminal.print(kinds)
    if detector := summary["settings"]["detector"]:
        terminal.print(f"Objects were labelled by {printable(detector)}.")
    if len(summary["splits"]) > 1:
        print_reasons(terminal, "Splits", summary["splits"])
    print_reasons(terminal, "Records left out", summary["input"]["left_out"])
    print_reasons(terminal, "Rows that this format cannot hold", summary["left_out"])
    commonest = sorted(summary["declined"].items(), key=lambda item: -item[1])[:_LISTED_REASONS]
    print_reasons(terminal, "Declined most", dict(commonest))
    print_skipped(terminal, summary, "augment.json")
    terminal.print(f"Wrote {summary['export']}: {printable(str(out))}", soft_wrap=True)
