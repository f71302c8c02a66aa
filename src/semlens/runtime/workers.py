"""One function over many tasks: here, in several processes, or on a Ray cluster, with the same results."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import islice

from semlens.core import InputError


def mapped[T, R](
    start: Callable[[], Callable[[T], R]],
    tasks: Iterable[T],
    *,
    workers: int = 1,
    ray: str | None = None,
    batch: int = 1,
    gpus: float = 0,
) -> Generator[R]:
    """The result of each task, in order. Each worker calls `start` once, for the function that does a task.

    `tasks` is read in the caller's thread, a bounded way ahead, and `batch` of them travel together. The tasks of a
    worker that dies are done again. With `gpus`, each worker gets that many of its own. `ray` is "local", "auto" or
    an address. Close the generator to stop the workers early.
    """
    if workers < 1 or batch < 1:
        raise InputError(f"{'--workers' if workers < 1 else 'batch'} cannot be {min(workers, batch)}. Give 1 or more.")
    if workers == 1 and ray is None:
        yield from map(start(), tasks)
        return

    from semlens.runtime.actors import on_ray
    from semlens.runtime.processes import on_processes
    from semlens.runtime.shifts import packed, results_of

    job, remaining = packed(start), iter(tasks)
    batches = map(packed, iter(lambda: list(islice(remaining, batch)), []))
    replies = on_processes(job, batches, workers, gpus) if ray is None else on_ray(job, batches, workers, gpus, ray)
    with closing(replies):
        for reply in replies:
            yield from results_of(reply)
