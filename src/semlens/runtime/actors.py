"""Workers that are the actors of a Ray Data pipeline.

Ray Data cannot read from a generator in the caller's process, and it tries a deadly task without end. So its rows are
only numbers. The batches wait at a desk, which counts how often each is taken.
"""

import asyncio
import os
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

from semlens.core import RunError, needing
from semlens.runtime.cluster import check_gpus, connected
from semlens.runtime.processes import thread_settings
from semlens.runtime.shifts import ATTEMPTS, WINDOW, Shift, failure, kept_dying

_SETTINGS = {
    "enable_progress_bars": False,
    "print_on_execution_start": False,
    # Each row is a block of its own, and moves on at once.
    "target_max_block_size": 1,
}


def on_ray(start: bytes, batches: Iterator[bytes], workers: int, gpus: float, address: str) -> Generator[bytes]:
    """The reply to each batch, in order. One batch goes in for each that comes out, which bounds memory."""
    with needing("ray", "--ray"):
        import ray.data

    window = WINDOW * workers
    if not (first := list(islice(batches, window))):
        return
    with connected(address, workers) as cores, ExitStack() as stack:
        check_gpus(address, gpus)
        try:
            desk = ray.remote(num_cpus=0)(_Desk).remote([ray.put(start)], first)
            stack.callback(ray.kill, desk)
            pipeline = _pipeline(desk, workers, cores, gpus)
            blocks = pipeline.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
            replies = (row for block in stack.enter_context(closing(iter(blocks))) for row in block["reply"])
            for number, reply in enumerate(replies):
                ray.get(desk.exchange.remote(number, next(batches, None)))
                yield reply.as_py()
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1].rstrip(".")
            raise RunError(f"Ray stopped the job: {cause}. Check the cluster, and run this again.") from error


def _pipeline(desk: Any, workers: int, cores: int, gpus: float) -> Any:
    import ray.data

    source = ray.data.from_items([0])
    source.context.execution_options.preserve_order = True
    for name, value in _SETTINGS.items():
        setattr(source.context, name, value)
    return source.map_batches(_numbers, fn_args=(desk,), batch_size=None, num_cpus=0).map_batches(
        _Actor,
        fn_constructor_args=(desk, Path.cwd(), cores),
        compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=2),
        batch_size=1,
        num_cpus=cores,
        num_gpus=gpus,
    )


class _Desk:
    def __init__(self, start: list[Any], batches: list[bytes]) -> None:
        self._start, self._batches, self._total = start, dict(enumerate(batches)), len(batches)
        self._taken, self._ended, self._changed = Counter[int](), False, asyncio.Event()

    async def start(self) -> list[Any]:
        """In a list, so that Ray passes on the reference and not the bytes."""
        return self._start

    async def exchange(self, done: int, batch: bytes | None) -> None:
        del self._batches[done], self._taken[done]
        if batch is None:
            self._ended = True
        else:
            self._batches[self._total] = batch
            self._total += 1
        self._changed.set()

    async def comes(self, number: int) -> bool:
        while number >= self._total and not self._ended:
            self._changed.clear()
            await self._changed.wait()
        return number < self._total

    async def take(self, number: int) -> bytes | None:
        self._taken[number] += 1
        return self._batches.get(number) if self._taken[number] <= ATTEMPTS else None


def _numbers(_: object, desk: Any) -> Iterator[dict[str, list[int]]]:
    import ray

    for number in count():
        if not ray.get(desk.comes.remote(number)):
            return
        yield {"number": [number]}


class _Actor:
    def __init__(self, desk: Any, folder: Path, cores: int) -> None:
        os.environ.update(thread_settings(cores))
        with suppress(OSError):  # Where storage is shared, relative paths then mean the same here.
            os.chdir(folder)
        self._desk = desk
        self._shift: Shift | None = None

    def __call__(self, rows: Any) -> Any:
        import pyarrow
        import ray

        if (batch := ray.get(self._desk.take.remote(int(rows["number"][0])))) is None:
            reply = failure([], kept_dying("on Ray"))
        else:
            self._shift = self._shift or Shift(ray.get(ray.get(self._desk.start.remote())[0]))
            reply = self._shift(batch)
        return pyarrow.table({"reply": pyarrow.array([reply], pyarrow.large_binary())})
