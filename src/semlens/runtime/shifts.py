"""What travels between a job and its workers, and what a worker does with it. Both kinds of worker use it."""

import gc
import pickle
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from semlens.core import InputError, RunError, SemlensError

# How many workers one batch may take down with it.
ATTEMPTS = 3
# How many batches for each worker may be under way, or finished and waiting for an earlier one.
WINDOW = 4


def packed(value: object) -> bytes:
    try:
        data: bytes = cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The job cannot be sent to workers: {error}. Give the model by name or as file.py:function, "
            "or use one worker."
        ) from error
    return data


class Shift:
    """One worker's part of a job. Errors go back as values, so that only a death is tried again."""

    def __init__(self, start: bytes) -> None:
        self._start = start
        self._work: Callable[[Any], Any] | None = None

    def __call__(self, batch: bytes) -> bytes:
        results = []
        try:
            if self._work is None:
                self._work, self._start = _loaded(self._start)(), b""
            for task in pickle.loads(batch):
                results.append(self._work(task))  # Those before an error are kept.
            return packed((results, None))
        except Exception as error:
            return failure(results, error)


def results_of(reply: bytes) -> Iterator[Any]:
    results, error = pickle.loads(reply)
    yield from results
    if error is not None:
        raise error


def kept_dying(how: str) -> RunError:
    return RunError(
        f"{ATTEMPTS} workers in a row died on the same task ({how}). The usual cause is too little memory: "
        "give fewer --workers. If one worker dies too, an image or the model is crashing it."
    )


def _loaded(start: bytes) -> Any:
    """Left on, the collector would go through a large input again and again."""
    gc.disable()
    try:
        return pickle.loads(start)
    finally:
        gc.freeze()
        gc.enable()


def failure(results: list[Any], error: Exception) -> bytes:
    trace = "In a worker:\n" + "".join(traceback.format_exception(error))
    if not isinstance(error, SemlensError):
        error.add_note(trace)
    try:
        pickle.loads(reply := packed((results, error)))
    except Exception:  # An exception with its own constructor may pickle, and then not load.
        return packed(([], RuntimeError(trace)))
    return reply
