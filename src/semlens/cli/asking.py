"""The command `ask`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli.options import Ensemble, Json, Knowledge, ModelName, with_model_options
from semlens.cli.printing import print_results
from semlens.core import InputError


@with_model_options
def ask(
    model: ModelName,
    image: Annotated[Path | None, Argument(metavar="IMAGE", help="An image file.")] = None,
    question: Annotated[str | None, Argument(metavar="QUESTION", help="A question in English.")] = None,
    explain: Annotated[
        bool, Option("--explain", help="Show a yes/no question's parts, and weigh an open one's answers by evidence.")
    ] = False,
    describer: Annotated[
        str | None, Option(metavar="M", help="With --explain, a model that describes the picture, if yours cannot.")
    ] = None,
    detector: Annotated[
        str | None,
        Option(metavar="M", help="With --explain, the detector for counts and sides, or none. By default DETR."),
    ] = None,
    knowledge: Knowledge = None,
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
    settings = {
        "ensemble": ensemble,
        "explain": explain,
        "describer": describer,
        "detector": detector,
        "knowledge": knowledge,
    } | model_options
    if batch is not None and image is None:
        results = semlens.ask_batch(batch, model, **settings)
    elif batch is None and image is not None and question is not None:
        results = iter([semlens.ask(image, question, model, **settings)])
    else:
        raise InputError("Give either IMAGE and QUESTION, or --batch FILE.")
    print_results(results, as_json, lambda result: _described(result, explain))


def _described(result: dict[str, Any], explain: bool) -> list[str]:
    line = result["answer"] or "no answer"
    if result["probability"] is not None:
        line += f" (probability of yes {result['probability']:.2f})"
    elif result["answer"] is None and result["text"]:
        line += f" (the model said {result['text']!r})"
    return [line, *(f"  {own}" for own in result["explanation"].split("\n") if explain)]
