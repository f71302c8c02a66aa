"""Reading the user's files, gzipped or not."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from semlens.core import InputError

MAX_JSON_BYTES = 2 * 2**30
# Tables are read piece by piece, and may hold their images.
MAX_TABLE_BYTES = 64 * 2**30
MAX_LINE_LENGTH = 2**27


class _Limited(io.RawIOBase):
    def __init__(self, file: io.BufferedIOBase, limit: int, too_large: InputError) -> None:
        self.file, self.limit, self.too_large, self.count = file, limit, too_large, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.count += (size := self.file.readinto(buffer))
        if self.count > self.limit:
            raise self.too_large
        return size


@contextmanager
def opened(path: Path, limit: int) -> Iterator[io.BufferedReader]:
    """The unpacked bytes of a file, at most `limit` of them. Faults in reading or decoding become `InputError`."""
    too_large = InputError(f"{path} is over the limit of {limit:,} bytes. Split it into parts.")
    if "\0" in str(path) or re.search("[\ud800-\udc7f\udd00-\udfff]", str(path)):
        raise InputError(f"No file can have the name {str(path)!r:.200}. Correct it.")
    try:
        if path.stat().st_size > limit:
            raise too_large
        with path.open("rb") as file:
            raw = _Limited(gzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file, limit, too_large)  # noqa: SIM115
            yield io.BufferedReader(raw)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}. Check the file.") from error
    except UnicodeDecodeError as error:
        byte = raw.count - len(error.object) + error.start
        raise InputError(f"{path} is not UTF-8 text (at byte {byte}). Save it as UTF-8.") from error


def read_head(path: Path) -> bytes:
    with opened(path, MAX_TABLE_BYTES) as file:
        return file.read(2**16)


def read_text(path: Path, limit: int = MAX_JSON_BYTES) -> str:
    with opened(path, limit) as file:
        data = bytearray()
        while block := file.read(2**20):
            data += block
        return data.decode("utf-8-sig")


def json_fault(error: Exception, text: str) -> str:
    """msgspec's message, with the line and what stands there in place of a byte's number."""
    if not (found := re.search(r" \(byte (\d+)\)$", str(error))):
        return str(error)
    data, at = text[: int(found[1]) + 30].encode(errors="replace"), int(found[1])
    near = data[max(data.rfind(b"\n", 0, at) + 1, at - 30) : at + 30].decode(errors="ignore").partition("\n")[0]
    return f"{str(error)[: found.start()]} in line {data.count(b'\n', 0, at) + 1}, near {near.strip()!r}"


def read_lines(path: Path) -> Iterator[str]:
    with opened(path, MAX_TABLE_BYTES) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
        while line := text.readline(MAX_LINE_LENGTH + 1):
            if len(line) > MAX_LINE_LENGTH:
                raise InputError(f"{path} has a line of over {MAX_LINE_LENGTH:,} characters. Keep images in files.")
            yield line
