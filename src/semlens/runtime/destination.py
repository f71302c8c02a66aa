"""A new folder, which gets all of it or nothing."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from semlens.core import RunError
from semlens.core.errors import FULL

# What a stopped run had finished. It stays until the folder is filled.
WORK = ".unfinished"


def check_usable(folder: Path, source: Path | None = None) -> None:
    """Refuse a folder where writing would replace files, or change what the input holds."""
    if folder.exists() and not folder.is_dir():
        raise RunError(f"--out {folder} is a file. Give a folder.")
    if source and source.is_dir() and folder.resolve().is_relative_to(source.resolve()):
        raise RunError(f"--out {folder} is inside the input {source}, and would become part of it. Choose another.")
    _check_empty(folder)


@contextmanager
def filling(folder: Path, manifest: str) -> Iterator[Path]:
    """A hidden folder, whose content moves into `folder` if the block ends without an error, `manifest` last."""
    draft, lock, is_new = folder / ".partial", folder / ".lock", not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(lock, timeout=0):
            try:
                _check_empty(folder)
                shutil.rmtree(draft, ignore_errors=True)  # From a run that was killed.
                draft.mkdir()
                yield draft
                for path in sorted(draft.iterdir(), key=lambda path: path.name == manifest):
                    path.rename(folder / path.name)
                shutil.rmtree(folder / WORK, ignore_errors=True)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
                with suppress(OSError):
                    lock.unlink()
                    if is_new:
                        folder.rmdir()
    except Timeout as error:
        raise RunError(f"Another process is writing in {folder}. Choose another --out.") from error
    except OSError as error:
        fix = "Free some space and run this again" if error.errno in FULL else "Choose another --out"
        raise RunError(f"Cannot write in {folder}: {error.strerror}. {fix}.") from error


def _check_empty(folder: Path) -> None:
    if folder.is_dir() and (taken := [path.name for path in folder.iterdir() if not path.name.startswith(".")]):
        raise RunError(f"{folder} already holds {min(taken)}. Choose another --out, or remove that folder.")
