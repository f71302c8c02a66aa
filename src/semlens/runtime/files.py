"""Writing results so that a reader sees the old file or the new one, never part of either."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from semlens.core import InputError, RunError

_DRAWINGS = ("png", "svg", "pdf")


@contextmanager
def replacing(path: Path, draft: str | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an error. Where no lock keeps other writers
    out, each needs a `draft` name of its own."""
    partial = path.with_name(f".{draft or path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, data: bytes) -> None:
    """To a place that the user named, or that other processes may write too."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, uuid.uuid4().hex) as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


@contextmanager
def locked(path: Path, out: Path, doing: str = "training in") -> Iterator[None]:
    """One process at a time holds the file `path`, for work on `out`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (lock := FileLock(path, timeout=0)).acquire()
    except Timeout as error:
        raise RunError(f"Another process is {doing} {out}. Wait, or choose another --out.") from error
    except OSError as error:
        raise RunError(f"Cannot write in {out}: {error.strerror}. Choose another --out.") from error
    try:
        yield
    finally:
        lock.release()


def picture_kind(path: Path) -> str:
    if (kind := path.suffix[1:].lower()) not in _DRAWINGS:
        raise InputError(f"--draw {path} must end in one of: {', '.join(_DRAWINGS)}.")
    return kind


def check_own(path: Path, mark: str, command: str = "") -> None:
    """Only a file that holds the command's mark may be written over."""
    with suppress(OSError):
        if not path.exists() or (path.is_file() and path.stat().st_size < 2**28 and mark.encode() in path.read_bytes()):
            return
    raise InputError(f"{path} exists, and {command or mark.split()[-1]} did not write it. Choose another name.")


def stamp(path: Path) -> tuple[int, int]:
    """A file's size and time of change, by which an edit is noticed without reading it."""
    try:
        return (status := path.stat()).st_size, status.st_mtime_ns
    except OSError, ValueError:
        return -1, -1
