"""Who does a job's work, as the user's options say."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass

from semlens.core import InputError
from semlens.runtime.workers import mapped

MAX_WORKERS = 4096


@dataclass(frozen=True)
class Crew:
    workers: int = 1
    ray: str | None = None
    gpus: float = 0

    def __post_init__(self) -> None:
        if not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"--workers is {self.workers}. Give 1 to {MAX_WORKERS}.")
        if self.gpus < 0 or (self.gpus and self.alone):
            raise InputError(f"--worker-gpus is {self.gpus:g}. Give each worker's share, with --workers or --ray.")

    @property
    def alone(self) -> bool:
        """Whether this process does it all."""
        return self.workers == 1 and self.ray is None

    def map[T, R](self, start: Callable[[], Callable[[T], R]], tasks: Iterable[T], batch: int = 1) -> Generator[R]:
        return mapped(start, tasks, workers=self.workers, ray=self.ray, batch=batch, gpus=self.gpus)
