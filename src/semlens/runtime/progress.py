"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar(action: str, total: int, show: bool) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each item."""
    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    columns = (action, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "left:", TimeRemainingColumn())
    bar = Progress(*columns, console=console, disable=not (show and live), refresh_per_second=2, transient=True,
                   speed_estimate_period=600, redirect_stdout=False)  # fmt: skip
    task, done, last_line = bar.add_task(action, total=total), 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last_line
        done += 1
        bar.advance(task)
        if show and not live and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            console.print(f"{action} {done}/{total}")
            last_line = time.monotonic()

    with bar:
        yield advance
