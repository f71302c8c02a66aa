"""The command `ask`."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli.options import Ensemble, Json, ModelName, with_model_options
from semlens.cli.printing import printable
from semlens.core import InputError


@with_model_options
def ask(
    model: ModelName,
    image: Annotated[Path | None, Argument(metavar="IMAGE", help="An image file.")] = None,
    question: Annotated[str | None, Argument(metavar="QUESTION", help="A question in English.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show the parts and how they were combined.")] = False,
    ensemble: Ensemble = False,
    batch: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of {image, question}, with paths from that file.")
    ] = None,
    as_json: Json = False,
    **model_options: Any,
) -> None:
    """Answer a question from its plain parts, so that the answer contradicts none of them.

    \b
    Example:
      semlens ask dog.jpg "Is the dog brown and not asleep?" --model HuggingFaceTB/SmolVLM-256M-Instruct --explain
    """
    if batch is not None and image is None:
        results = semlens.ask_batch(batch, model, ensemble=ensemble, **model_options)
    elif batch is None and image is not None and question is not None:
        results = iter([semlens.ask(image, question, model, ensemble=ensemble, **model_options)])
    else:
        raise InputError("Give either IMAGE and QUESTION, or --batch FILE.")
    errors = []
    for result in results:
        print(json.dumps(result) if as_json else _described(result, explain), flush=True)
        errors += [result["error"]] if "error" in result else []
    if errors:
        raise InputError(f"{errors[0]} Questions left unanswered for want of their image: {len(errors):,}.")


def _described(result: dict[str, Any], explain: bool) -> str:
    line = printable(result["answer"] or "no answer")
    if result["probability"] is not None:
        line += f" (probability of yes {result['probability']:.2f})"
    elif result["answer"] is None and result["text"]:
        line += f" (the model said {result['text']!r})"
    explanation = "\n".join(map(printable, result["explanation"].split("\n")))
    return f"{line}\n{textwrap.indent(explanation, '  ')}" if explain else line
