"""The commands `audit` and `compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import semlens
from semlens.cli import options
from semlens.cli.options import Json, ModelName, with_model_options
from semlens.cli.printing import continuable


@with_model_options
def audit(
    input: Annotated[
        Path, Argument(metavar="INPUT", help="A folder of images, or a file of annotations, captions or questions.")
    ],
    model: ModelName,
    out: Annotated[Path, Option(metavar="DIR", help="The run folder. The same command continues a run.")],
    images: options.Images = None,
    annotations: options.Annotations = None,
    limit: options.Limit = None,
    probes: options.Probes = None,
    questions_per_image: Annotated[
        int | None, Option(metavar="N", help="Distinct questions an image. By default 48, or 16 for each kind if more.")
    ] = None,
    vocabulary: options.Vocabulary = None,
    wording: options.Wording = "clear",
    seed: options.Seed = 0,
    detector: options.Detector = None,
    depth: options.Depth = None,
    inpainter: options.Inpainter = None,
    repair: Annotated[bool, Option("--repair", help="Also answer each question from its plain parts.")] = False,
    ensemble: options.Ensemble = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the requests, and ask nothing.")] = False,
    fail_above: Annotated[
        float | None,
        Option(metavar="RATE", help="Exit with 1 above this contradiction rate (0 to 1), or if inconclusive."),
    ] = None,
    workers: options.Workers = 1,
    ray: options.Ray = None,
    worker_gpus: options.WorkerGpus = 0,
    as_json: Json = False,
    **model_options: Any,
) -> None:
    """Find where a model contradicts itself, and write a report.

    The run folder gets report.html, answers.jsonl and summary.json.

    \b
    Example:
      semlens audit photos/ --model HuggingFaceTB/SmolVLM-256M-Instruct --out run/
    """
    from semlens.cli.tables import print_requests, print_summary

    with continuable():
        summary = semlens.audit(
            input, model, out, images=images, limit=limit, probes=probes, questions_per_image=questions_per_image,
            vocabulary=vocabulary, wording=wording, seed=seed, repair=repair, dry_run=dry_run, fail_above=fail_above,
            annotations=annotations or (), detector=detector, depth=depth, inpainter=inpainter, workers=workers,
            ray=ray, worker_gpus=worker_gpus, ensemble=ensemble, **model_options,
        )  # fmt: skip
    if as_json:
        print(json.dumps(summary))
    elif dry_run:
        print_requests(summary)
    else:
        print_summary(summary, out)
    if fail_above is not None and not dry_run and summary["verdict"]["status"] != "pass":
        raise Exit(1)


def compare(
    first: Annotated[Path, Argument(metavar="RUN", help="The run folder to compare against.")],
    second: Annotated[Path, Argument(metavar="RUN", help="The run folder to compare.")],
    as_json: Json = False,
) -> None:
    """Show how a second run differs from a first, paired by image.

    \b
    Example:
      semlens compare before/ after/
    """
    from semlens.cli.tables import print_comparison

    result = semlens.compare(first, second)
    if as_json:
        print(json.dumps(result))
    else:
        print_comparison(result)
