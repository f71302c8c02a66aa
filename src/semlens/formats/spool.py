"""Images that come inside a table, kept on disk."""

import hashlib
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO

from semlens.core import InputError


@contextmanager
def writing_temporary() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot unpack the images: {error.strerror}. Set TMPDIR to a folder with room.") from error


class Spool:
    """One copy of each distinct image, in a temporary file that has no name and so cannot outlive the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._starts: dict[bytes, int] = {}

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def keep(self, data: bytes) -> Embedded:
        if (digest := hashlib.sha256(data).digest()) not in self._starts:
            with self._lock, writing_temporary():
                self._starts[digest] = self._file.seek(0, 2)
                self._file.write(data)
                self._file.flush()
        return Embedded(self, self._starts[digest], len(data))

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


@dataclass(frozen=True, slots=True)
class Embedded:
    """Where an image is kept. Equal bytes give equal places. To another process, it travels as its bytes."""

    spool: Spool | bytes
    start: int
    size: int

    def read(self) -> bytes:
        return self.spool if isinstance(self.spool, bytes) else self.spool.read(self.start, self.size)

    def __reduce__(self) -> tuple[type[Embedded], tuple[bytes, int, int]]:
        return Embedded, (self.read(), 0, self.size)
