"""The audit: ask a model related questions about each image, and measure where its answers conflict."""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from semlens.auditing import run_folder
from semlens.auditing.dry_run import count_requests, ensemble_weight
from semlens.auditing.job import Job
from semlens.auditing.rechecking import check_unchanged
from semlens.auditing.report import render_report
from semlens.auditing.settings import Settings, check_same_run
from semlens.core import InputError
from semlens.core.errors import writing
from semlens.formats import Vocabulary
from semlens.models import Answerer, Model, ModelOptions
from semlens.probes import PathLike, Plan, Tools, plan_probes, scanned, taken
from semlens.reasoning.ensembling import load_answerer
from semlens.runtime import Crew, RunStore

_USUAL_QUESTIONS = 48


def audit(
    input: PathLike,
    model: Model,
    out: PathLike,
    *,
    images: PathLike | None = None,
    annotations: PathLike | Iterable[PathLike] = (),
    limit: int | None = None,
    probes: str | Iterable[str] | None = None,
    questions_per_image: int | None = None,
    vocabulary: Vocabulary | None = None,
    wording: str = "clear",
    seed: int = 0,
    detector: PathLike | None = None,
    depth: PathLike | None = None,
    inpainter: PathLike | None = None,
    repair: bool = False,
    ensemble: bool = False,
    dry_run: bool = False,
    fail_above: float | None = None,
    workers: int = 1,
    ray: str | None = None,
    worker_gpus: float = 0,
    progress: bool = True,
    **model_options: Any,
) -> dict[str, Any]:
    """Audit `model` on a folder of images, or a file of annotations, captions or questions, and return the summary.

    Writes `report.html`, `answers.jsonl` and `summary.json` in `out`. The same call continues an interrupted
    run. The options are those of `semlens audit`; `model` and `model_options` go to `load_model`.
    `fail_above` sets the limit of `summary["verdict"]`. A `dry_run` only counts the requests.

        summary = semlens.audit("photos", model="HuggingFaceTB/SmolVLM-256M-Instruct", out="run")
        print(summary["contradiction_rate"])
    """
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError(f"--fail-above is {fail_above:g}. Give a fraction from 0 to 1, such as 0.05 for 5%.")
    source, folder = Path(input), Path(out)
    options, crew = ModelOptions(**model_options), Crew(workers, ray, worker_gpus)
    served = model.info.served if isinstance(model, Answerer) else options.base_url is not None
    if served and not crew.alone:
        raise InputError("--workers and --ray do not speed up a model on a server. Raise --concurrency instead.")
    tools = Tools.named(detector, depth, inpainter, options.device)
    plan = plan_probes(source, images, annotations, probes, vocabulary, tools, asking=True)
    settings = Settings.of(plan, questions_per_image, _USUAL_QUESTIONS, wording, seed, limit, repair)
    run_folder.check_usable(folder)
    job = Job(source, plan.dataset.samples, taken(plan.dataset.samples, limit), settings, plan.tools, progress)
    if dry_run:
        return count_requests(_scanned(job, crew, None), served, ensemble_weight(model, ensemble))
    job = replace(job, learned=_learned(model))
    return run_job(job, plan, partial(load_answerer, model, ensemble, **model_options), folder, crew, fail_above)


def run_job(
    job: Job, plan: Plan, load: Callable[[], Answerer], folder: Path, crew: Crew, fail_above: float | None = None
) -> dict[str, Any]:
    """Start or continue the run in `folder`, and return its summary."""
    source, dataset, settings, answerer = job.source, plan.dataset, job.settings, load()
    info, engine = answerer.info, answerer.engine

    places = {"input": str(source.resolve()), "image_folder": str(dataset.images.resolve())}
    places["annotations"] = ", ".join(sorted(str(path.resolve()) for path in plan.annotations))
    identity = places | {f"model_{k}": v for k, v in asdict(info).items()} | asdict(settings)
    with closing(RunStore(folder)) as store, writing(f"in {folder}"):
        stored_images, earlier_seconds = store.totals()
        if stored_images:
            check_same_run(folder, store.settings(), identity)
            if not info.pinned:
                check_unchanged(answerer, job.samples[: job.count], store, folder)
        store.set_settings(identity)

        started = time.perf_counter()
        job = _scanned(job, crew, store)
        results = job.here(answerer, store) if crew.alone else job.in_workers(load, info, store, crew)
        del answerer  # Each worker loads its own.
        findings = job.collect(results, folder)
        summary = findings.summary(earlier_seconds + time.perf_counter() - started, fail_above) | {
            "input": {"name": source.resolve().name, "kind": dataset.kind, "left_out": dataset.left_out},
            "model": asdict(info) | {"engine": engine},
            "settings": asdict(settings),
        }
        run_folder.write_results(folder, summary, render_report(summary, findings.gallery.examples()))
    return summary


def _learned(model: Model) -> frozenset[str]:
    """As `train` lists them beside a model."""
    if isinstance(model, str | os.PathLike):
        with suppress(OSError, ValueError, LookupError, TypeError):
            return frozenset(json.loads(Path(model, "training/learned.json").read_bytes())["digests"])
    return frozenset()


def _scanned(job: Job, crew: Crew, store: RunStore | None) -> Job:
    if job.tools.detector is None:
        return job
    return replace(job, samples=scanned(job.samples[: job.count], job.tools, crew, job.progress, store))
