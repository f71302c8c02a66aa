"""Telling JSON, Parquet and text tables apart by their first bytes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from semlens.core import InputError
from semlens.formats.json_records import open_json
from semlens.formats.parquet import MAGIC, parquet_records
from semlens.formats.records import Record
from semlens.formats.table import open_table
from semlens.formats.text import read_head, read_text

Syntax = Literal["object", "records", "parquet", "table"]


def syntax_of(path: Path) -> Syntax:
    """ "object" is JSON that starts with one, which may yet prove to be the first of many lines."""
    if not path.is_file():  # A pipe can be read only once.
        return "object"
    head, name = read_head(path).removeprefix(b"\xef\xbb\xbf").lstrip(), path.name.lower().removesuffix(".gz")
    if head.startswith(MAGIC + b"\x15") or name.endswith(".parquet"):
        return "parquet"
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive. Save the sheet as CSV UTF-8, or unpack the archive.")
    if name.endswith((".jsonl", ".ndjson")) or re.match(rb"\[\s*[{\]]", head):
        return "records"
    if name.endswith(".json"):
        return "records" if head.startswith(b"[") else "object"
    return "object" if head.startswith(b"{") else "table"


def open_records(path: Path, syntax: Syntax) -> tuple[str, Iterator[Record]]:
    """The kind of file, and its records."""
    if syntax == "parquet":
        return "Parquet", parquet_records(path)
    return open_table(path) if syntax == "table" else open_json(path, read_text(path))
