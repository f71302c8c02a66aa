"""Running requests side by side, so that a failure loses no answer and Ctrl-C waits for none."""

from collections.abc import Callable, Iterable
from queue import Empty, SimpleQueue
from threading import Event, Thread, current_thread

_NAME = "semlens-request"


def run_all[R](work: Callable[[int, Event], R], positions: Iterable[int], width: int, finished: dict[int, R]) -> None:
    """Put `work(position, stop)` in `finished` for each position, `width` at a time.

    After an error `stop` is set and nothing more starts. The error is raised once the rest have ended.
    """
    waiting, stop = SimpleQueue[int](), Event()
    errors: list[BaseException] = []
    for position in positions:
        waiting.put(position)

    def drain() -> None:
        while not stop.is_set():
            try:
                position = waiting.get_nowait()
                finished[position] = work(position, stop)
            except Empty:
                return
            except BaseException as error:
                errors.append(error)
                stop.set()

    # Python waits for a thread pool's threads when it exits, but not for these.
    threads = [Thread(target=drain, name=_NAME, daemon=True) for _ in range(min(width, waiting.qsize()))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)  # On Windows, a wait without a limit does not notice Ctrl-C.
    finally:
        stop.set()
    if errors:
        raise errors[0]


def run_one[R](work: Callable[[Event], R]) -> R:
    finished: dict[int, R] = {}
    run_all(lambda _, stop: work(stop), [0], 1, finished)
    return finished[0]


def is_worker() -> bool:
    return current_thread().name == _NAME
