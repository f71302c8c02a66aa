"""Preparing the next items while the caller works on this one."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor


def prefetched[T, R](prepare: Callable[[T], R], items: Iterable[T], ahead: int = 1) -> Generator[tuple[T, Future[R]]]:
    """Each item, in order, with the future of `prepare(item)`. One thread runs `ahead` items in front."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="semlens-prefetch")
    waiting: deque[tuple[T, Future[R]]] = deque()
    try:
        for item in items:
            waiting.append((item, pool.submit(prepare, item)))
            if len(waiting) > ahead:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
    finally:
        pool.shutdown(cancel_futures=True)
