"""The commands `audit` and `compare`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import semlens

Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]


def audit(
    input: Annotated[
        Path, Argument(metavar="INPUT", help="A folder of images, a COCO instances file or GQA scene graphs.")
    ],
    model: Annotated[str, Option(metavar="M", help="A name on Hugging Face, a folder, or file.py:function.")],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder. The same command continues a run.")],
    images: Annotated[Path | None, Option(metavar="DIR", help="Where an annotation file's images are.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Audit only the first N images.")] = None,
    probes: Annotated[str, Option(metavar="A,B", help="The kinds of probe.")] = "logic",
    questions_per_image: Annotated[int, Option(metavar="N", help="Distinct questions an image.")] = 48,
    vocabulary: Annotated[
        str | None,
        Option(metavar="FILE|A,B", help="The things to ask about: a file of one a line, or a list."),
    ] = None,
    wording: Annotated[
        str, Option(metavar="clear|paper", help='"Is it true that there is no dog?" or "Is there no dog?"')
    ] = "clear",
    seed: Annotated[int, Option(metavar="N", help="Seeds the choice of questions.")] = 0,
    fail_above: Annotated[
        float | None,
        Option(metavar="RATE", help="Exit with 1 above this contradiction rate (0 to 1), or if inconclusive."),
    ] = None,
    image_size: Annotated[
        int | None, Option(metavar="N", help="The longest edge. 512 gives SmolVLM one tile instead of 13.")
    ] = None,
    prompt_template: Annotated[
        str | None, Option(metavar="TEXT", help="The prompt, with {question} where the question goes.")
    ] = None,
    system_prompt: Annotated[str | None, Option(metavar="TEXT", help="A system prompt.")] = None,
    revision: Annotated[
        str | None, Option(metavar="REV", help="A branch or commit of the model, or a function's version.")
    ] = None,
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    dtype: Annotated[str, Option(metavar="NAME", help="auto, float32, bfloat16 or float16.")] = "auto",
    read: Annotated[str, Option(metavar="HOW", help="Read answers from: auto, logits or generated.")] = "auto",
    max_new_tokens: Annotated[int, Option(metavar="N", help="The longest generated answer.")] = 1024,
    sharing: Annotated[
        str, Option(metavar="HOW", help="How questions share an image: auto, tree, prefix or none.")
    ] = "auto",
    as_json: Json = False,
) -> None:
    """Find where a model contradicts itself, and write a report.

    The run folder gets report.html, answers.jsonl and summary.json.

    \b
    Example:
      semlens audit photos/ --model HuggingFaceTB/SmolVLM-256M-Instruct --out run/
    """
    from semlens.cli.tables import print_summary

    try:
        summary = semlens.audit(
            input, model, out, images=images, limit=limit, probes=probes, questions_per_image=questions_per_image,
            vocabulary=vocabulary, wording=wording, seed=seed, fail_above=fail_above, image_size=image_size,
            prompt_template=prompt_template, system_prompt=system_prompt, revision=revision, device=device,
            dtype=dtype, read=read, max_new_tokens=max_new_tokens, sharing=sharing,
        )  # fmt: skip
    except KeyboardInterrupt:
        print("Stopped. Finished images are saved, and the same command continues.", file=sys.stderr)
        raise Exit(130) from None
    if as_json:
        print(json.dumps(summary))
    else:
        print_summary(summary, out)
    if fail_above is not None and summary["verdict"]["status"] != "pass":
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
