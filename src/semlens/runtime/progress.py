"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar(action: str, total: int, show: bool, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yields the function to call after each item, perhaps with a few words to show beside the bar."""
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    columns = (action, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "left:", TimeRemainingColumn())
    bar = Progress(*columns, "{task.fields[note]}", console=console, disable=not (show and live), transient=True,
                   refresh_per_second=2, speed_estimate_period=600, redirect_stdout=False)  # fmt: skip
    task, last_line = bar.add_task(action, total=total, completed=done, note=""), time.monotonic()

    def advance(note: str = "") -> None:
        nonlocal done, last_line
        done += 1
        bar.update(task, advance=1, note=note)
        if show and not live and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            console.print(f"{action} {done}/{total} {note}".rstrip())
            last_line = time.monotonic()

    with bar:
        yield advance
