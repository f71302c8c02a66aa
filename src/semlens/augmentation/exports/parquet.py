"""Parquet shards with Hugging Face's Image feature.

Every row holds its image. A dictionary page stores the bytes once a row group, but a reader expands them, so a row
group is bounded by its expanded size.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.rows import Row, row_of
from semlens.augmentation.exports.writer import Writer

GROUP_BYTES = 96 * 2**20
GROUP_ROWS = 4096
SHARD_BYTES = 256 * 2**20
# A shard's footer is held in memory until it is closed.
SHARD_GROUPS = 256

_TEXTS = [name for name in Example.__struct_fields__ if name != "file_name"]
_FEATURES = {"image": {"_type": "Image"}} | {name: {"dtype": "string", "_type": "Value"} for name in _TEXTS}


class Parquet(Writer):
    def __init__(self, folder: Path, splits: Sequence[str]) -> None:
        super().__init__(folder, splits)
        self._shards = {split: _Shards(folder / "data", split) for split in splits}
        for shards in self._shards.values():
            self._opened.callback(shards.close)

    def _write(self, split: str, examples: Sequence[Example], files: Mapping[str, bytes]) -> None:
        for example in examples:
            self._shards[split].add(row_of(example), files[example.file_name])


class _Shards:
    def __init__(self, folder: Path, split: str) -> None:
        self._folder, self._split = folder, split
        self._paths: list[Path] = []
        self._file: Any = None
        self._groups = self._expanded = 0
        self._rows: list[Row] = []
        self._images: dict[str, bytes] = {}

    def add(self, row: Row, image: bytes) -> None:
        if self._expanded + len(image) > GROUP_BYTES or len(self._rows) == GROUP_ROWS:
            self._write_group()
        self._rows.append(row)
        self._images[row["file_name"]] = image
        self._expanded += len(image)

    def close(self) -> None:
        try:
            self._write_group()
        finally:
            self._end_shard()
        for path in self._paths:
            path.rename(path.with_stem(f"{path.stem}-of-{len(self._paths):05}"))

    def _write_group(self) -> None:
        if not self._rows:
            return
        table = _table(self._rows, self._images)
        self._rows, self._images, self._expanded = [], {}, 0
        if self._file is None:
            self._start_shard(table.schema)
        self._file.write_table(table)
        self._groups += 1
        if self._groups == SHARD_GROUPS or self._paths[-1].stat().st_size >= SHARD_BYTES:
            self._end_shard()

    def _start_shard(self, schema: Any) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._paths.append(self._folder / f"{self._split}-{len(self._paths):05}.parquet")
        self._file = pq.ParquetWriter(
            self._paths[-1],
            schema,
            compression={"image.bytes": "none"} | dict.fromkeys(["image.path", *_TEXTS], "snappy"),
            dictionary_pagesize_limit=2**30,
            write_statistics=_TEXTS,
            store_schema=False,  # So that readers see plain bytes, not Arrow's dictionary type.
        )
        self._file.add_key_value_metadata({"huggingface": json.dumps({"info": {"features": _FEATURES}})})

    def _end_shard(self) -> None:
        file, self._file, self._groups = self._file, None, 0
        if file is not None:
            file.close()


def _table(rows: Sequence[Row], images: Mapping[str, bytes]) -> Any:
    numbers = {name: number for number, name in enumerate(images)}
    indices = pa.array([numbers[row["file_name"]] for row in rows], pa.int32())
    data = pa.DictionaryArray.from_arrays(indices, pa.array(images.values(), pa.binary()))
    paths = pa.array([name.rpartition("/")[2] for name in images]).take(indices)
    texts = {name: pa.array([row[name] for row in rows], pa.string()) for name in _TEXTS}
    return pa.table({"image": pa.StructArray.from_arrays([data, paths], ["bytes", "path"]), **texts})
