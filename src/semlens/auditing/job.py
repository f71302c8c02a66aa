"""Taking an audit through its images, in this process or in workers, and storing each one's answers."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from semlens.auditing import run_folder
from semlens.auditing.answer_cache import PhotoView, merged, store_key
from semlens.auditing.examining import Examined, Examiner
from semlens.auditing.findings import Findings
from semlens.auditing.settings import Settings
from semlens.core import ImageError, ModelError
from semlens.formats import Photo, Sample
from semlens.models import Answerer, ModelInfo, Unfinished
from semlens.probes import Tools, check_found
from semlens.runtime import Crew, RunStore, prefetched, progress_bar, replacing

# An image's result, or why it was skipped.
Results = Generator[Examined | str]
# Its index, and its file with its stored record, or why it cannot be read.
_Task = tuple[int, tuple[bytes, bytes | None] | str]
# Its result, and the key, record and seconds to store.
_Done = tuple[Examined | str, tuple[str, bytes, float] | None]


@dataclass(frozen=True)
class Job:
    """The first `count` samples are audited. The rest only show what is usual in the input.

    `learned` are the digests of the images that the model was trained on.
    """

    source: Path
    samples: list[Sample]
    count: int
    settings: Settings
    tools: Tools
    progress: bool
    learned: frozenset[str] = frozenset()

    def collect(self, results: Results, folder: Path, action: str = "Auditing") -> Findings:
        """Write the rows, and sum them up."""
        findings, encoder = Findings(self.settings, self.learned), msgspec.json.Encoder()
        bar = progress_bar(action, self.count, self.progress)
        with replacing(folder / run_folder.ANSWERS) as file, closing(results), bar as advance:
            for result, sample in zip(results, self.samples, strict=False):
                if isinstance(result, str):
                    findings.skipped[sample.name] = result
                else:
                    file.write(encoder.encode_lines(result.rows))
                    findings.add(sample, result)
                advance()
            check_found(self.source, findings.images, findings.questions, findings.skipped, findings.declined)
        return findings

    def here(self, model: Answerer, store: RunStore) -> Results:
        examiner = Examiner(self.samples, self.settings, self.tools, model.info.served)

        def prepare(index: int) -> tuple[str, PhotoView]:
            key = store_key(photo := Photo(self.samples[index].read()), model.info)
            (view := PhotoView(photo, model, store.get(key))).prepare()
            return key, view

        def examine(index: int, key: str, view: PhotoView) -> Examined:
            started = time.perf_counter()
            view.load(store.get(key))  # The image before may have been a copy of this one.
            try:
                return examiner.examine(index, view)
            except Unfinished as error:
                raise ModelError(f"{error} Every answer so far is saved, and the same command continues.") from None
            finally:
                if record := view.unsaved():
                    store.put(key, record, time.perf_counter() - started)

        with closing(prefetched(prepare, range(self.count))) as views:
            for index, prepared in views:
                try:
                    yield examine(index, *prepared.result())
                except ImageError as error:
                    yield str(error)

    def in_workers(self, load: Callable[[], Answerer], info: ModelInfo, store: RunStore, crew: Crew) -> Results:
        """Only this process opens the store, so each task carries what is stored about its image."""

        def task(index: int) -> _Task:
            try:
                photo = Photo(self.samples[index].read())
            except ImageError as error:
                return index, str(error)
            return index, (photo.data, store.get(store_key(photo, info)))

        with closing(crew.map(partial(self._worker, load, info), map(task, range(self.count)))) as done:
            for result, unsaved in done:
                if unsaved:
                    key, record, seconds = unsaved
                    store.put(key, merged(store.get(key), record), seconds / crew.workers)
                yield result

    def _worker(self, load: Callable[[], Answerer], info: ModelInfo) -> Callable[[_Task], _Done]:
        model, examiner = load(), Examiner(self.samples, self.settings, self.tools, served=False)
        if model.info.dtype != info.dtype:
            raise ModelError(f"A worker computes in {model.info.dtype}, not {info.dtype}. Name one with --dtype.")

        def examine(task: _Task) -> _Done:
            (index, given), started = task, time.perf_counter()
            if isinstance(given, str):
                return given, None
            view = PhotoView(Photo(given[0]), model, given[1])
            try:
                result: Examined | str = examiner.examine(index, view)
            except ImageError as error:
                result = str(error)
            record = view.unsaved()
            return result, (store_key(view.photo, info), record, time.perf_counter() - started) if record else None

        return examine
