"""Reading the user's text files."""

import gzip
import zlib
from pathlib import Path

from semlens.core import InputError


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes, unpacked first if its name ends in .gz."""
    too_large = InputError(f"{path} is over the limit of {limit:,} bytes. Split it into parts.")
    try:
        if path.stat().st_size > limit:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = bytearray()
            while block := file.read(2**24):
                data += block
                if len(data) > limit:
                    raise too_large
        return data.decode("utf-8-sig")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. Check the file.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from error
