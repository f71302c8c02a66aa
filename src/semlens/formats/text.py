"""Reading the user's text files."""

from pathlib import Path

from semlens.core import InputError


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes."""
    try:
        if (size := path.stat().st_size) > limit:
            raise InputError(f"{path} has {size:,} bytes, over the limit of {limit:,}. Split it into parts.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from error
