"""The audit: ask a model related questions about each image, and measure where its answers conflict."""

import os
import random
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from semlens.auditing import run_folder
from semlens.auditing.answer_cache import CachedView, check_unchanged
from semlens.auditing.findings import Findings
from semlens.auditing.report import render_report
from semlens.auditing.rows import Row, judge
from semlens.auditing.settings import Settings, check_same_run
from semlens.core import ImageError, InputError
from semlens.formats import Sample, Vocabulary, read_input, read_vocabulary
from semlens.models import Answerer, Model, load_model
from semlens.probes import GENERATORS, Context, SubjectChooser
from semlens.runtime import RunStore, prefetched, progress_bar, replacing


def audit(
    input: str | os.PathLike[str],
    model: Model,
    out: str | os.PathLike[str],
    *,
    images: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    probes: str | Iterable[str] = "logic",
    questions_per_image: int = 48,
    vocabulary: Vocabulary | None = None,
    wording: str = "clear",
    seed: int = 0,
    fail_above: float | None = None,
    progress: bool = True,
    **model_options: Any,
) -> dict[str, Any]:
    """Audit `model` on a folder of images or an annotation file, and return the summary.

    Writes `report.html`, `answers.jsonl` and `summary.json` in `out`. The same call continues an interrupted
    run. The options are those of `semlens audit`; `model` and `model_options` go to `load_model`.
    `fail_above` sets the limit of `summary["verdict"]`.

        summary = semlens.audit("photos", model="HuggingFaceTB/SmolVLM-256M-Instruct", out="run")
        print(summary["contradiction_rate"])
    """
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError(f"--fail-above is {fail_above:g}. Give a fraction from 0 to 1, such as 0.05 for 5%.")
    kinds = (kind.strip().lower() for kind in (probes.split(",") if isinstance(probes, str) else probes))
    names = None if vocabulary is None else read_vocabulary(vocabulary)
    settings = Settings(list(dict.fromkeys(kinds)), questions_per_image, wording, seed, limit, names)
    source, folder = Path(input), Path(out)
    dataset = read_input(source, None if images is None else Path(images))
    run_folder.check_usable(folder)
    samples = _first(dataset.samples, limit)
    chooser = SubjectChooser((s.scene for s in dataset.samples if s.scene is not None), names)
    answerer = load_model(model, **model_options)

    places = {"input": str(source.resolve()), "image_folder": str(dataset.images.resolve())}
    identity = places | {f"model_{k}": v for k, v in asdict(answerer.info).items()} | asdict(settings)
    with closing(RunStore(folder)) as store, run_folder.explained(folder):
        stored_images, earlier_seconds = store.totals()
        if stored_images:
            check_same_run(folder, store.settings(), identity)
            if not answerer.info.pinned:
                check_unchanged(answerer, samples, store, folder)
        store.set_settings(identity)

        started, findings = time.perf_counter(), Findings()
        with replacing(folder / run_folder.ANSWERS) as file:
            _ask_all(samples, answerer, store, chooser, settings, findings, file, progress)
            if not findings.images:
                name, reason = next(iter(findings.skipped.items()))
                raise InputError(f"No image in {source} can be used. {name}: {reason}. Check the files.")
            summary = findings.summary(earlier_seconds + time.perf_counter() - started, fail_above) | {
                "input": {"name": source.resolve().name, "kind": dataset.kind},
                "model": asdict(answerer.info) | {"engine": answerer.engine},
                "settings": asdict(settings),
            }
            report = render_report(summary, findings.gallery.examples())
        run_folder.write_results(folder, summary, report)
    return summary


def _first(samples: list[Sample], limit: int | None) -> list[Sample]:
    """The samples up to the `limit`th whose file exists."""
    found = 0
    for index, sample in enumerate(samples if limit else ()):
        if (found := found + sample.exists()) == limit:
            return samples[: index + 1]
    return samples


def _ask_all(
    samples: list[Sample],
    model: Answerer,
    store: RunStore,
    chooser: SubjectChooser,
    settings: Settings,
    findings: Findings,
    file: BinaryIO,
    progress: bool,
) -> None:
    encoder = msgspec.json.Encoder()
    views = prefetched(partial(CachedView.prepared, model=model, store=store), samples)
    with closing(views), progress_bar("Auditing", len(samples), progress) as advance:
        for sample, prepared in views:
            started = time.perf_counter()
            try:
                view = prepared.result()
                view.refresh()
                rows, declined = _ask(sample, view, chooser, settings)
            except ImageError as error:
                findings.skipped[sample.name] = str(error)
            else:
                view.save(time.perf_counter() - started)
                file.write(encoder.encode_lines(rows))
                findings.add(sample, rows, view.asked, declined)
            advance()


def _ask(
    sample: Sample, view: CachedView, chooser: SubjectChooser, settings: Settings
) -> tuple[list[Row], Counter[str]]:
    probes, declined = [], Counter[str]()
    for index, kind in enumerate(settings.probes):
        budget = (settings.questions_per_image + index) // len(settings.probes)
        # Seeded by content, so an image's questions do not depend on its name or on its neighbours.
        rng = random.Random(f"{settings.seed} {kind} {view.digest}")
        probes += GENERATORS[kind](
            Context(sample.name, sample.scene, view, chooser, budget, settings.wording, rng, declined)
        )
    rows = []
    for probe in probes:
        rows += judge(probe, view.ask([query.text for query in probe.queries]), view.digest)
    return rows, declined
