"""The audit: ask a model related questions about each image, and measure where its answers conflict."""

import logging
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from semlens.auditing import run_folder
from semlens.auditing.answer_cache import CachedView
from semlens.auditing.dry_run import Counting
from semlens.auditing.examining import Examiner
from semlens.auditing.findings import Findings
from semlens.auditing.rechecking import check_unchanged
from semlens.auditing.report import render_report
from semlens.auditing.settings import Settings, check_same_run, probe_kinds
from semlens.core import ImageError, InputError, ModelError
from semlens.formats import Sample, Vocabulary, read_input, read_vocabulary
from semlens.models import Answerer, Model, ModelOptions, Unfinished, load_model
from semlens.probes import SubjectChooser
from semlens.runtime import RunStore, prefetched, progress_bar, replacing

_LISTED_MISSING = 20

_log = logging.getLogger("semlens")


def audit(
    input: str | os.PathLike[str],
    model: Model,
    out: str | os.PathLike[str],
    *,
    images: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    probes: str | Iterable[str] | None = None,
    questions_per_image: int = 48,
    vocabulary: Vocabulary | None = None,
    wording: str = "clear",
    seed: int = 0,
    repair: bool = False,
    dry_run: bool = False,
    fail_above: float | None = None,
    progress: bool = True,
    **model_options: Any,
) -> dict[str, Any]:
    """Audit `model` on a folder of images, an annotation file or a file of questions, and return the summary.

    Writes `report.html`, `answers.jsonl` and `summary.json` in `out`. The same call continues an interrupted
    run. The options are those of `semlens audit`; `model` and `model_options` go to `load_model`.
    `fail_above` sets the limit of `summary["verdict"]`. A `dry_run` only counts the requests.

        summary = semlens.audit("photos", model="HuggingFaceTB/SmolVLM-256M-Instruct", out="run")
        print(summary["contradiction_rate"])
    """
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError(f"--fail-above is {fail_above:g}. Give a fraction from 0 to 1, such as 0.05 for 5%.")
    names = None if vocabulary is None else read_vocabulary(vocabulary)
    source, folder = Path(input), Path(out)
    dataset = read_input(source, None if images is None else Path(images))
    if names and any(sample.questions for sample in dataset.samples):
        raise InputError(f"--vocabulary has no use with {source}, which brings its own questions. Leave it out.")
    settings = Settings(probe_kinds(probes, dataset), questions_per_image, wording, seed, limit, names, repair)
    run_folder.check_usable(folder)
    chooser = SubjectChooser((s.scene for s in dataset.samples if s.scene is not None), names)
    job = _Job(source, _present(dataset.samples, limit), settings, chooser, progress)
    if dry_run:
        served = (
            model.info.served if isinstance(model, Answerer) else ModelOptions(**model_options).base_url is not None
        )
        return job.count_requests(served)
    answerer = load_model(model, **model_options)

    places = {"input": str(source.resolve()), "image_folder": str(dataset.images.resolve())}
    identity = places | {f"model_{k}": v for k, v in asdict(answerer.info).items()} | asdict(settings)
    with closing(RunStore(folder)) as store, run_folder.explained(folder):
        stored_images, earlier_seconds = store.totals()
        if stored_images:
            check_same_run(folder, store.settings(), identity)
            if not answerer.info.pinned:
                check_unchanged(answerer, job.samples, store, folder)
        store.set_settings(identity)

        started = time.perf_counter()
        findings = job.run(answerer, store, folder)
        summary = findings.summary(earlier_seconds + time.perf_counter() - started, fail_above) | {
            "input": {"name": source.resolve().name, "kind": dataset.kind, "left_out": dataset.left_out},
            "model": asdict(answerer.info) | {"engine": answerer.engine},
            "settings": asdict(settings),
        }
        run_folder.write_results(folder, summary, render_report(summary, findings.gallery.examples()))
    return summary


def _present(samples: list[Sample], limit: int | None) -> list[Sample]:
    """The samples up to the `limit`th whose image exists. Those that are missing are named now, and skipped later."""
    taken, missing = 0, []
    for taken, sample in enumerate(samples, 1):
        if not sample.exists():
            missing.append(sample.name)
        elif taken - len(missing) == limit:
            break
    if missing:
        more = f", and {len(missing) - _LISTED_MISSING:,} more" * (len(missing) > _LISTED_MISSING)
        listed = ", ".join(map(repr, missing[:_LISTED_MISSING]))
        _log.warning("Missing images, which will be skipped (%d of %d): %s%s", len(missing), taken, listed, more)
    return samples[:taken]


@dataclass(frozen=True)
class _Job:
    source: Path
    samples: list[Sample]
    settings: Settings
    chooser: SubjectChooser
    progress: bool

    def run(self, model: Answerer, store: RunStore, folder: Path, action: str = "Auditing") -> Findings:
        """Examine every image, and write the rows."""
        findings, encoder = Findings(self.settings.repair), msgspec.json.Encoder()
        examiner = Examiner(self.settings, self.chooser, model.info.served)
        views = prefetched(partial(CachedView.prepared, model=model, store=store), self.samples)
        bar = progress_bar(action, len(self.samples), self.progress)
        with replacing(folder / run_folder.ANSWERS) as file, closing(views), bar as advance:
            for sample, prepared in views:
                started, declined = time.perf_counter(), Counter[str]()
                try:
                    view = prepared.result()
                    view.refresh()
                    try:
                        rows = examiner.examine(sample, view, declined)
                    finally:
                        view.save(time.perf_counter() - started)
                except ImageError as error:
                    findings.skipped[sample.name] = str(error)
                except Unfinished as error:
                    raise ModelError(f"{error} Every answer so far is saved, and the same command continues.") from None
                else:
                    file.write(encoder.encode_lines(rows))
                    findings.add(sample, rows, view.asked, declined)
                advance()
            if not findings.images:
                name, reason = next(iter(findings.skipped.items()))
                raise InputError(f"No image in {self.source} can be used. {name}: {reason}. Check the files.")
        return findings

    def count_requests(self, served: bool) -> dict[str, Any]:
        """Run the audit on stand-ins, in a folder of its own."""
        from semlens.models.served import MAX_PROBE_REQUESTS, PROBE_REQUESTS

        def rehearse(reluctant: bool) -> tuple[int, dict[str, Any]]:
            model = Counting(served, reluctant)
            with tempfile.TemporaryDirectory() as name, closing(RunStore(Path(name))) as store:
                summary = self.run(model, store, Path(name), "Counting").summary(0, None)
            return model.requests, summary

        usual, summary = rehearse(reluctant=False)
        most = max(usual, rehearse(reluctant=True)[0]) if summary["screening_questions"] else usual
        return {name: summary[name] for name in ("images", "skipped", "questions")} | {
            "requests": usual + PROBE_REQUESTS * served,
            "requests_at_most": most + MAX_PROBE_REQUESTS * served,
        }
