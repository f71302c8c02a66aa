"""The command `augment`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import semlens
from semlens.cli import options
from semlens.cli.printing import continuable


def augment(
    input: Annotated[
        Path, Argument(metavar="INPUT", help="A folder of images, or a file of annotations, captions or questions.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    images: options.Images = None,
    annotations: options.Annotations = None,
    limit: options.Limit = None,
    probes: options.Probes = None,
    format: Annotated[
        str, Option(metavar="F", help="imagefolder, parquet, llava, vqa, trl-sft, trl-dpo, inspect or lmms-eval.")
    ] = "imagefolder",
    splits: Annotated[
        str | None, Option(metavar="NAME=SHARE,...", help="Split by image, as in train=0.9,test=0.1.")
    ] = None,
    questions_per_image: Annotated[
        int | None, Option(metavar="N", help="The most questions an image. By default 48 for each kind.")
    ] = None,
    vocabulary: options.Vocabulary = None,
    wording: options.Wording = "clear",
    seed: options.Seed = 0,
    detector: options.Detector = None,
    depth: options.Depth = None,
    inpainter: options.Inpainter = None,
    device: Annotated[str, Option(metavar="NAME", help="For those models: auto, cpu, cuda, cuda:N or mps.")] = "auto",
    mark: Annotated[
        tuple[Path, str] | None, Option(metavar="REGISTRY NAME", help="Put this owner's watermark on edited images.")
    ] = None,
    workers: options.Workers = 1,
    ray: options.Ray = None,
    worker_gpus: options.WorkerGpus = 0,
    as_json: options.Json = False,
) -> None:
    """Turn images, annotations or captions into labelled probes, for training or evaluation.

    By default it makes every kind of probe that the input gives work to. Bare photos need semlens[vision].

    \b
    Example:
      semlens augment instances.json --out probes/ --format trl-sft
    """
    from semlens.cli.exports import print_export

    with continuable():
        summary = semlens.augment(
            input, out, images=images, annotations=annotations or (), limit=limit, probes=probes, format=format,
            splits=splits, questions_per_image=questions_per_image, vocabulary=vocabulary, wording=wording, seed=seed,
            detector=detector, depth=depth, inpainter=inpainter, device=device, workers=workers, ray=ray,
            worker_gpus=worker_gpus, mark=semlens.Marker(*mark) if mark else None,
        )  # fmt: skip
    if as_json:
        print(json.dumps(summary))
    else:
        print_export(summary, out)
