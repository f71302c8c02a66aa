"""Folders that come with questions or captions: images with metadata or text files, or Parquet shards."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path

from semlens.core import InputError
from semlens.formats.captions import sidecar_captions
from semlens.formats.columns import columns_of
from semlens.formats.dataset import Dataset
from semlens.formats.folder import is_image
from semlens.formats.listing import optional
from semlens.formats.locating import UNPLACED
from semlens.formats.parquet import parquet_records
from semlens.formats.records import Record, kind_of, read_records
from semlens.formats.sources import open_records, syntax_of
from semlens.formats.text import read_head

METADATA = re.compile(r"metadata\.(?:jsonl|csv|tsv|parquet)(?:\.gz)?", re.I)
_PARQUET = re.compile(r".*\.parquet(?:\.gz)?", re.I)
_QUESTION_IN_FIRST_LINE = re.compile(rb"""\s*(?:.*["',;|\t] *)?question["']? *[:,;|\t\r\n]""", re.I)
_SHARD = re.compile(r"-\d+-of-\d+")


def read_question_folder(folder: Path, files: list[Path], images: Path | None) -> Dataset | None:
    """None if no file below `folder` holds questions."""
    pictures = [path for path in files if is_image(path)]
    if metadata := [path for path in files if METADATA.fullmatch(path.name) and _asks(path)]:
        for one, other in pairwise(metadata):
            if one.parent == other.parent:
                raise InputError(f"{one} and {other.name} both hold questions. Give one of them as the input.")
        dataset = read_records("imagefolder", folder, _joined(folder, metadata), images, [folder, folder / "images"])
        unasked = len(set(pictures) - {sample.path for sample in dataset.samples}) if images is None else 0
        return replace(dataset, left_out=dataset.left_out | ({"image not in the metadata": unasked} if unasked else {}))

    # Among pictures, a Parquet file is passed over unless it is named as a shard and holds questions.
    shards = [path for path in files if _PARQUET.fullmatch(path.name)]
    if shards := [path for path in shards if not pictures or (_SHARD.search(path.name) and _asks(path))]:
        kind, records = kind_of("Parquet", chain.from_iterable(map(parquet_records, shards)))
        return read_records(kind, folder, records, images, [folder, folder / "images", shards[0].parent])
    return None


def with_captions(dataset: Dataset, files: list[Path]) -> Dataset:
    """A folder's images, with the captions in its metadata files and in text files named after them."""
    folder, found, left_out = dataset.images, defaultdict[str, list[str]](list), Counter[str]()
    for path in files:
        if METADATA.fullmatch(path.name) and _has_captions(path):
            with optional("caption files that cannot be read", left_out):
                for listed in read_records("captions", path, _joined(folder, [path]), UNPLACED).samples:
                    found[listed.name] += listed.captions
    sidecars = {str(path).rpartition(".")[0]: path for path in files if path.suffix.lower() in (".txt", ".caption")}
    stems = Counter(str(sample.path).rpartition(".")[0] for sample in dataset.samples) if sidecars else {}
    for sample in dataset.samples if sidecars else ():
        stem = str(sample.path).rpartition(".")[0]
        if sidecar := sidecars.get(str(sample.path)) or (stems[stem] == 1 and sidecars.get(stem)):
            with optional("caption files that cannot be read", left_out):
                found[sample.name] += sidecar_captions(sidecar)
    samples = [
        replace(s, captions=tuple(dict.fromkeys(found[s.name]))) if s.name in found else s for s in dataset.samples
    ]
    return replace(dataset, samples=samples, left_out=dict(left_out))


def _has_captions(path: Path) -> bool:
    with suppress(ValueError):
        records = islice(open_records(path, syntax_of(path))[1], 20)
        return any(columns_of(tuple(record.cells)).captions for record in records)
    return False


def _joined(folder: Path, metadata: list[Path]) -> Iterator[Record]:
    for path in metadata:
        base = path.parent.relative_to(folder).as_posix()
        yield from (record._replace(base=base) for record in open_records(path, syntax_of(path))[1])


def _asks(path: Path) -> bool:
    """Whether a file holds questions. A column called `text` or `prompt` more often holds captions."""
    votes = []
    try:
        for record in islice(open_records(path, syntax_of(path))[1], 20):
            if (columns := columns_of(tuple(record.cells))).complete:
                votes.append(not columns.may_be_captions or "?" in str(record.cells[columns.question]))
    except ValueError:
        # A file that cannot be read is a fault only if it is meant to hold questions.
        with suppress(InputError):
            votes = votes or [bool(_QUESTION_IN_FIRST_LINE.match(read_head(path).replace(b"\0", b"")))]
    return sum(votes) > len(votes) / 2
