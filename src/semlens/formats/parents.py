"""The photo that each question of an `augment` export was made from, which the readers pass over."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from semlens.formats.columns import columns_of
from semlens.formats.folder import files_below
from semlens.formats.imagefolder import METADATA
from semlens.formats.sources import open_records, syntax_of
from semlens.formats.text import read_head, read_text

COLUMN = "parent_image"


def parents_of(source: Path, kind: str) -> dict[str, set[str]]:
    """By question id. An id has several where exports were joined."""
    if source.is_dir():
        files = [path for path in files_below(source) if METADATA.fullmatch(path.name) or path.suffix == ".parquet"]
    else:
        files = [source.with_name(source.name.replace("questions", "annotations")) if kind == "VQA" else source]
    parents = defaultdict[str, set[str]](set)
    for path in filter(Path.is_file, files):
        with suppress(ValueError, OSError):  # The readers have been through every file that holds the questions.
            for cells in _records(path, kind):
                if cells.get(COLUMN) and (column := columns_of(tuple(cells)).id):
                    parents[str(cells[column])].add(str(cells[COLUMN]))
    return dict(parents)


def photo_numbers(digests: Sequence[str], parents: Iterable[Iterable[str]]) -> list[int]:
    """A number for each file, which it shares with its copies and with all else that was made from its photo."""
    links = [(index, f"file {digest}") for index, digest in enumerate(digests)]
    links += [(index, f"parent {name}") for index, names in enumerate(parents) for name in names]
    nodes: dict[str, int] = {}
    ends = [len(digests) + nodes.setdefault(key, len(nodes)) for _, key in links]
    size = len(digests) + len(nodes)
    graph = coo_array(([1.0] * len(links), ([index for index, _ in links], ends)), (size, size))
    return list(connected_components(graph, directed=False)[1][: len(digests)].tolist()) if size else []


def _records(path: Path, kind: str) -> Iterable[Mapping[str, Any]]:
    if (syntax := syntax_of(path)) == "parquet":
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(path) as file:
            wanted = [columns_of(tuple(file.schema_arrow.names)).id, COLUMN]
            return list(file.read(wanted).to_pylist()) if COLUMN in file.schema_arrow.names else ()
    if COLUMN.encode() not in read_head(path):
        return ()
    if kind == "VQA":
        return list(json.loads(read_text(path)).get("annotations", ()))
    return (record.cells for record in open_records(path, syntax)[1])
