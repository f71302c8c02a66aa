"""Parquet, with the conventions of Hugging Face's `datasets`."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from semlens.core import InputError
from semlens.formats.columns import columns_of, lacking
from semlens.formats.listing import check_count
from semlens.formats.records import Record
from semlens.formats.spool import writing_temporary
from semlens.formats.text import MAX_TABLE_BYTES, opened

MAGIC = b"PAR1"


def parquet_records(path: Path, of_images: bool = True) -> Iterator[Record]:
    """A table `of_images` must hold questions or captions, and only the columns for those are read."""
    import pyarrow
    import pyarrow.parquet

    try:
        with ExitStack() as stack:
            # Without these options, a row group's images are all read at once.
            file = pyarrow.parquet.ParquetFile(_seekable(path, stack), pre_buffer=False, buffer_size=2**20)
            names = tuple(file.schema_arrow.names)
            if of_images:
                check_count(file.metadata.num_rows, path)
                if not columns_of(names).readable:
                    raise InputError(f"{path}: {lacking(names)}")
                names = columns_of(names).used
            labels, number = _class_names(file.schema_arrow.metadata), 0
            for batch in file.iter_batches(32 if of_images else 4096, columns=list(names), use_threads=False):
                for cells in _shortest_floats(batch).to_pylist():
                    number += 1
                    for column in labels.keys() & cells.keys():
                        cells[column] = _named(cells[column], labels[column])
                    yield Record(f"{path}, row {number}", cells, shard=path)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {str(error).rstrip('.')}. Save it again.") from error


def _seekable(path: Path, stack: ExitStack) -> IO[bytes]:
    if (file := stack.enter_context(path.open("rb"))).peek(len(MAGIC)).startswith(MAGIC):
        return file
    with writing_temporary():
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with opened(path, MAX_TABLE_BYTES) as packed:
        while block := packed.read(2**20):
            with writing_temporary():
                copy.write(block)
    return copy


def _shortest_floats(batch: Any) -> Any:
    """A 32-bit 0.1 would otherwise become 0.10000000149."""
    for index, field in enumerate(batch.schema):
        if field.type == "float32":
            batch = batch.set_column(index, field.name, batch.column(index).cast("string").cast("float64"))
    return batch


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, list[str]]:
    """The names that the numbers of each ClassLabel column stand for."""
    names = {}
    with suppress(LookupError, TypeError, AttributeError, RecursionError):
        for column, feature in json.loads((metadata or {})[b"huggingface"])["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if inner.get("_type") == "ClassLabel":
                names[column] = list(inner["names"])
    return names


def _named(cell: object, names: list[str]) -> object:
    if isinstance(cell, list):
        return [_named(item, names) for item in cell]
    if not isinstance(cell, int):
        return cell
    if cell >= len(names):
        raise ValueError(f"class {cell} is not among the {len(names)} that its schema names")
    return names[cell] if cell >= 0 else None  # -1 hides the labels of a test split.
