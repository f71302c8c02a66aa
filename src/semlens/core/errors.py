"""The errors that semlens reports to its user without a traceback."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class SemlensError(Exception):
    """Something the user can put right. The message names the place, the cause and the fix."""


class InputError(SemlensError, ValueError):
    """A file, folder or option cannot be used."""


class ImageError(InputError):
    """One image cannot be used. An audit skips it and goes on."""


class ModelError(SemlensError):
    """A model cannot be loaded, or did not keep to its interface."""


class RunError(SemlensError):
    """A run folder cannot be opened, continued or written."""


@contextmanager
def needing(extra: str, feature: str) -> Iterator[None]:
    """Around the imports of an optional feature."""
    try:
        yield
    except ImportError as error:
        missing = error.name or "a package that is not installed"
        raise InputError(f"{feature} needs {missing}. Install it with: pip install 'semlens[{extra}]'") from error


@contextmanager
def writing(place: object) -> Iterator[None]:
    """Turn a full disk into a message."""
    try:
        yield
    except OSError as error:
        if error.errno not in FULL:
            raise
        raise RunError(f"Cannot write {place}: {error.strerror}. Free some space and run this again.") from error
