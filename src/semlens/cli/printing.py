"""Printing to a terminal, where the user's text, and a model's, stays text."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from typer import Exit

from semlens.core import InputError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

_LISTED_SKIPS = 10


def printable(text: str) -> str:
    """Escape sequences are spelled out, since a terminal would obey them."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def print_results(
    results: Iterable[dict[str, Any]], as_json: bool, lines: Callable[[dict[str, Any]], Iterable[str]]
) -> None:
    """Each as it comes. One with an `error` keeps its line, and the command fails after the last."""
    errors = []
    for result in results:
        errors += [result["error"]] if "error" in result else []
        print(json.dumps(result) if as_json else "\n".join(map(printable, lines(result))), flush=True)
    if errors:
        raise InputError(f"{errors[0]} Left without a result: {len(errors):,}.")


@contextmanager
def continuable() -> Iterator[None]:
    """Around a job that keeps its work when Ctrl-C stops it."""
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Finished work is saved, and the same command continues.", file=sys.stderr)
        raise Exit(130) from None


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def console() -> Console:
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def table(first: str, *headers: str) -> Table:
    from rich import box
    from rich.table import Column, Table

    columns = (Column(header, justify="right", no_wrap=True) for header in headers)
    return Table(first, *columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def print_reasons(terminal: Console, title: str, counts: Mapping[str, int]) -> None:
    if counts:
        terminal.print(printable(f"{title}: " + "; ".join(f"{reason} ({count:,})" for reason, count in counts.items())))


def print_skipped(terminal: Console, summary: Mapping[str, Any], file: str) -> None:
    for item in summary["skipped_images"][:_LISTED_SKIPS]:
        terminal.print(printable(f"Skipped {item['image']}: {item['reason']}"), soft_wrap=True)
    if summary["skipped"] > _LISTED_SKIPS:
        terminal.print(f"{summary['skipped']:,} skipped in all; {file} names them.")
