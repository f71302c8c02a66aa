"""The folder of an export, which gets all of it or nothing."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from semlens.core import RunError

_PARTIAL = ".partial-"


def check_usable(folder: Path, source: Path) -> None:
    """Refuse a folder where writing would replace files, or change what the input holds."""
    if folder.exists() and not folder.is_dir():
        raise RunError(f"--out {folder} is a file. Give a folder.")
    if source.is_dir() and folder.resolve().is_relative_to(source.resolve()):
        raise RunError(f"--out {folder} is inside the input {source}, and would become part of it. Choose another.")
    if folder.is_dir() and (taken := [path.name for path in folder.iterdir() if not path.name.startswith(".")]):
        raise RunError(f"{folder} already holds {min(taken)}. Choose another --out, or remove that folder.")


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A hidden folder, whose content moves into `folder` if the block ends without an error."""
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob(f"{_PARTIAL}*"):  # From a run that was killed.
            shutil.rmtree(stale)
        with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=folder) as name:
            yield Path(name)
            for path in sorted(Path(name).iterdir()):
                path.rename(folder / path.name)
    except OSError as error:
        raise RunError(f"Cannot write in {folder}: {error.strerror}. Choose another --out.") from error
    finally:
        if is_new:
            with suppress(OSError):  # It holds the export.
                folder.rmdir()
