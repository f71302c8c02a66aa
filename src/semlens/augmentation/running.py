"""`augment`: write an input's labelled probes as a data set."""

import json
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from semlens.augmentation.augmenter import balanced
from semlens.augmentation.continuing import continued, work_store
from semlens.augmentation.exports import named_format, open_writer
from semlens.augmentation.job import plan
from semlens.augmentation.manifest import FILE_NAME, Manifest
from semlens.probes import PathLike, check_found
from semlens.runtime import Crew, destination, progress_bar


def augment(
    input: PathLike,
    out: PathLike,
    *,
    format: str = "imagefolder",
    workers: int = 1,
    ray: str | None = None,
    worker_gpus: float = 0,
    progress: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Turn images, annotations, captions or questions into labelled probes in the new folder `out`.

    The options are those of `semlens augment`, but `mark` is a `Marker`. Returns what `augment.json` holds, and the
    `seconds` taken. If it is stopped, the same call continues.

        semlens.augment("instances.json", "probes", format="trl-sft", splits={"train": 0.9, "test": 0.1})
    """
    started, folder, crew = time.perf_counter(), Path(out), Crew(workers, ray, worker_gpus)
    export = named_format(format)
    destination.check_usable(folder, Path(input))
    with destination.filling(folder, FILE_NAME) as draft, work_store(folder / destination.WORK) as store:
        job = plan(input, crew=crew, progress=progress, store=store, **options)
        manifest, results = Manifest(job, export), continued(job, crew, store)
        bar = progress_bar("Augmenting", len(job.todo), progress)
        with closing(results), closing(open_writer(export, draft, list(job.splits))) as writer, bar as advance:
            for made in balanced(results):
                writer.add(made.examples, made.files)
                manifest.add(made)
                advance()
            check_found(input, manifest.images, manifest.questions, manifest.skipped, manifest.declined)
        summary = manifest.result() | {"left_out": dict(writer.left_out)}
        (draft / FILE_NAME).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
    return summary | {"seconds": round(time.perf_counter() - started, 3)}
