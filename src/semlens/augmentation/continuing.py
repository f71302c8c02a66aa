"""Keeping each finished image until the export is whole, so that a stopped one continues."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

import msgspec

from semlens.augmentation.augmenter import Augmented, Augmenter
from semlens.augmentation.examples import Example
from semlens.augmentation.job import Job
from semlens.augmentation.pictures import Pictures
from semlens.core import ImageError, SemlensError
from semlens.formats import Photo, Sample
from semlens.formats.folder import files_below
from semlens.runtime import Crew, RunStore
from semlens.runtime.files import stamp
from semlens.runtime.shifts import packed

# An image takes a few milliseconds, so several go to a worker at once.
_BATCH = 8
_encode = msgspec.msgpack.Encoder(enc_hook=str, order="deterministic").encode


class _Kept(msgspec.Struct):
    """The original picture is not among the files, since the input has it."""

    examples: list[Example]
    edits: dict[str, bytes]
    declined: dict[str, int]


@contextmanager
def work_store(folder: Path) -> Iterator[RunStore]:
    """Bad input or options leave no empty store behind."""
    with closing(store := RunStore(folder)):
        try:
            yield store
        except SemlensError:
            if not store.totals()[0]:
                store.close()
                shutil.rmtree(folder, ignore_errors=True)
            raise


def continued(job: Job, crew: Crew, store: RunStore) -> Generator[Augmented]:
    """The result of each image, in order: from the store, or else made and put there."""
    if list(job.probes) == ["logic"]:  # These are made about as fast as they could be read back.
        yield from crew.map(partial(Augmenter, job), job.todo, _BATCH)
        return
    shared = _fingerprint(job)
    keys = {index: f"{shared} {index} {_state(job.samples[index])}" for index in job.todo}
    missing = dict.fromkeys(index for index, key in keys.items() if store.get(key) is None)
    with closing(crew.map(partial(Augmenter, job), missing, _BATCH)) as results:
        for index, key in keys.items():
            if index not in missing and (stored := store.get(key)):
                yield _restored(job.samples[index], stored)
                continue
            if (made := next(results)).skipped is None:
                edits = {own.file_name: made.files[own.file_name] for own in made.examples if own.edit}
                store.put(key, msgspec.msgpack.encode(_Kept(made.examples, edits, made.declined)), 0)
            yield made


def _restored(sample: Sample, stored: bytes) -> Augmented:
    kept = msgspec.msgpack.decode(stored, type=_Kept)
    try:
        originals = {own.file_name for own in kept.examples} - kept.edits.keys()
        files = {name: Pictures(sample.name, Photo(sample.read())).original() for name in originals}
    except ImageError as error:
        return Augmented(sample.name, skipped=str(error))
    return Augmented(sample.name, kept.examples, files | kept.edits, Counter(kept.declined))


def _fingerprint(job: Job) -> str:
    """Of all that an image's result depends on, but for the image. Any other's labels may, as a partner's."""
    tools = [Path(name) for name in (job.tools.depth, job.tools.inpainter) if name]
    files = [stamp(file) for path in tools for file in (files_below(path) if path.is_dir() else [path])]
    settings = job.probes, job.questions_per_image, job.wording, job.seed, job.vocabulary, job.splits
    digest = hashlib.sha256(ascii((version("semlens"), settings, job.tools, files)).encode())
    digest.update(packed(job.mark))
    for sample in job.samples:
        digest.update(_encode((sample.name, sample.scene, sample.questions, sample.captions)))
    return digest.hexdigest()[:32]


def _state(sample: Sample) -> str:
    return Photo(sample.read()).digest if sample.embedded else str(stamp(sample.path))
