"""The command `train`."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli import options, printing
from semlens.cli.options import Json, with_local_model_options
from semlens.cli.printing import continuable, counted, print_reasons, print_skipped, printable

# Prompts do not travel with the weights.
_TO_REPEAT = ("image_size", "prompt_template", "open_template", "system_prompt", "read")


@with_local_model_options
def train(
    input: Annotated[
        Path, Argument(metavar="INPUT", help="A folder of images, or a file of annotations, captions or questions.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Gets the trained model. The same command continues a run.")],
    model: Annotated[str | None, Option(metavar="M", help="A name on Hugging Face, or a folder.")] = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME", help="Or a paper's own small network: lol, mutant, weaqa, geometry, tta, agat or seed."),
    ] = None,
    settings: options.Changes = None,
    encoder: options.Encoder = None,
    features: Annotated[
        Path | None, Option(metavar="DIR", help="Keep what a recipe's encoder sees here, for later runs.")
    ] = None,
    images: options.Images = None,
    annotations: options.Annotations = None,
    limit: options.Limit = None,
    held_out: Annotated[
        float | None, Option(metavar="SHARE", help="The share of images kept for the audit: 0.15, and at most 200.")
    ] = None,
    test: Annotated[Path | None, Option(metavar="INPUT", help="Audit on these images, and hold none out.")] = None,
    validation: Annotated[
        Path | None, Option(metavar="INPUT", help="Keep the weights that do best on these images.")
    ] = None,
    probes: options.Probes = None,
    questions_per_image: Annotated[
        int | None, Option(metavar="N", help="Questions an image and step. By default 32, or 16 for each kind if more.")
    ] = None,
    vocabulary: options.Vocabulary = None,
    wording: options.Wording = "clear",
    seed: Annotated[int, Option(metavar="N", help="Seeds the split, the questions and the adapter.")] = 0,
    detector: options.Detector = None,
    depth: options.Depth = None,
    inpainter: options.Inpainter = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="By default one pass over the images, and at least 320 images' worth.")
    ] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Images a step. By default one a process.")] = None,
    learning_rate: Annotated[
        float | None, Option(metavar="RATE", help="At its peak: 7e-4, or 3e-5 with --full.")
    ] = None,
    rank: Annotated[int | None, Option(metavar="N", help="The rank of LoRA. By default 16.")] = None,
    layers: Annotated[
        int | None, Option(metavar="N", help="Train the upper N language layers. By default 60% of them.")
    ] = None,
    full: Annotated[bool, Option("--full", help="Train those layers' own weights, and save a whole model.")] = False,
    losses: Annotated[
        str, Option(metavar="A,B", help="Constraint losses: frechet, violation, pairwise, or none.")
    ] = "frechet,pairwise",
    constraint_weight: Annotated[float, Option(metavar="W", help="The weight of the constraint losses.")] = 1.0,
    sdro: Annotated[
        str | None, Option(metavar="sample|group", help="Learn only from the hardest transformations.")
    ] = None,
    retention: Annotated[
        float, Option(metavar="W", help="How firmly other answers and captions are kept as they were.")
    ] = 1.0,
    checkpoint_seconds: Annotated[float, Option(metavar="SECONDS", help="The time between checkpoints.")] = 30,
    as_json: Json = False,
    **model_options: Any,
) -> None:
    """Fine-tune a model on probes, and audit it before and after on images held out.

    It needs no labels. The result loads with --model DIR, and in PEFT.

    \b
    Example:
      semlens train photos/ --model HuggingFaceTB/SmolVLM-256M-Instruct --image-size 512 --out tuned/
      semlens train instances.json --recipe lol --set frechet=0 --out lol/
    """
    # Nearly every step has new shapes, and oneDNN would keep the kernels of 1,024 of them: a gigabyte.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "128")
    with continuable():
        summary = semlens.train(
            input, model, out, images=images, annotations=annotations or (), limit=limit, held_out=held_out, test=test,
            validation=validation, probes=probes, questions_per_image=questions_per_image, vocabulary=vocabulary,
            wording=wording, seed=seed, detector=detector, depth=depth, inpainter=inpainter, steps=steps,
            batch_size=batch_size, learning_rate=learning_rate, rank=rank, layers=layers, full=full, losses=losses,
            constraint_weight=constraint_weight, sdro=sdro, retention=retention, checkpoint_seconds=checkpoint_seconds,
            recipe=recipe, settings=options.changes(settings), encoder=encoder, features=features, **model_options,
        )  # fmt: skip
    if summary and as_json:
        print(json.dumps(summary))
    elif "recipe" in summary:
        _print_recipe(summary, out)
    elif summary:
        repeated = [(f"--{k.replace('_', '-')}", str(v)) for k, v in model_options.items() if k in _TO_REPEAT]
        _print(summary, out, shlex.join(["--model", str(out), *(word for pair in repeated for word in pair)]))


def _print(summary: dict[str, Any], out: Path, use: str) -> None:
    from semlens.cli.tables import print_changes

    console, labels = printing.console(), summary["labels"]
    own = labels["model"] / (labels["model"] + labels["data"])
    lines = [
        f"{summary['model']}: {counted(summary['steps'], 'step')} on {counted(summary['images'], 'image')}, "
        f"{summary['questions']:,} questions, {summary['seconds']:.0f} s",
        *[f"{own:.0%} of the labels follow from the model's own confident answers."] * (own > 0),
        *_notes(summary),
    ]
    for line in lines:
        console.print(printable(line), soft_wrap=True)
    print_changes(summary["comparison"], "Before", "After")
    if (verdict := summary["after"]["verdict"])["status"] == "inconclusive":
        console.print(f"INCONCLUSIVE: {verdict['reason']}")
    print_reasons(console, "Declined", summary["declined"])
    print_skipped(console, summary, "training/summary.json")
    console.print(printable(f"Reports, loss plot and logs: {out / 'training'}"), soft_wrap=True)
    console.print(printable(f"Use it with: {use}"), soft_wrap=True)


def _notes(summary: dict[str, Any]) -> Iterator[str]:
    if summary["shared_images"]:
        yield f"Left out {counted(summary['shared_images'], 'image')} that would be both trained and tested on."
    if best := summary["best"]:
        yield f"Kept step {best['step']}, with {best['accuracy']:.1%} right in validation."
    yield f"On {counted(summary['after']['images'], 'image')} that it was not trained on:"


def _print_recipe(summary: dict[str, Any], out: Path) -> None:
    from semlens.cli.tables import print_summary

    console, after = printing.console(), summary["after"]
    steps, images = counted(summary["steps"], "step"), counted(summary["images"], "image")
    console.print(f"{summary['recipe']}: {steps} on {images}, {summary['seconds']:.0f} s")
    if "classes" in summary:
        console.print(printable(f"Classes: {', '.join(summary['classes']):.200}"))
    console.print(*_notes(summary), sep="\n")
    if "verdict" in after and (audit := out / "training/after/summary.json").exists():
        print_summary(json.loads(audit.read_bytes()), audit.parent)
    for name in [] if "verdict" in after else [name for name in after if name != "images"]:
        console.print(f"  {name.replace('_', ' ').capitalize()}: {after[name]:.1%}")
    print_reasons(console, "Declined in training", summary.get("declined", {}))
    print_skipped(console, summary, "training/summary.json")
    use = shlex.join(["--model", str(out)]) if "verdict" in after else f"semlens.load_image_model({str(out)!r})"
    console.print(printable(f"Use it with: {use}"), soft_wrap=True)
