"""The command `ask`."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

import semlens
from semlens.cli.options import Ensemble, Json, Knowledge, ModelName, with_model_options
from semlens.cli.printing import print_results
from semlens.core import InputError


class AskCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """--choices takes the words after it, up to the next option, file or question."""
        spelled, taking = list[str](), False
        for before, word in pairwise(["", *args]):
            taking = taking and not (word.startswith("--") or word.endswith("?") or os.path.isfile(word))  # noqa: PTH113
            spelled += ["--choices", word] if taking else [word]
            taking = taking or before == "--choices"
        return super().parse_args(ctx, spelled)


@with_model_options
def ask(
    model: ModelName,
    words: Annotated[
        list[str] | None, Argument(metavar="IMAGE... QUESTION", help="One image file or several, and a question.")
    ] = None,
    passage: Annotated[str | None, Option(metavar="TEXT", help="A text to read beside the images.")] = None,
    choices: Annotated[
        list[str] | None, Option(metavar="A B ...", help="Answers to score: one after another, or as A,B,C.")
    ] = None,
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
      semlens ask chart.png "Which year is lowest?" --passage "Saving cuts spending." --choices 2015 2016 --model M
    """
    settings = {
        "ensemble": ensemble,
        "explain": explain,
        "describer": describer,
        "detector": detector,
        "knowledge": knowledge,
    } | model_options
    if batch is not None and not (words or passage or choices):
        results = semlens.ask_batch(batch, model, **settings)
    elif batch is None and words and len(words) > 1:
        images, question, listed = list[Any](words[:-1]), words[-1], choices or []
        if os.path.isfile(question):  # noqa: PTH113 (Path raises on long names)
            raise InputError(f"QUESTION is the file {question}. Put a question after the images, before --choices.")
        settings |= {"passage": passage or "", "choices": listed[0] if len(listed) == 1 else listed}
        results = iter([semlens.ask(images, question, model, **settings)])
    else:
        raise InputError("Give either IMAGE and QUESTION, or --batch FILE with any passages and choices inside it.")
    print_results(results, as_json, lambda result: _described(result, explain))


def _described(result: dict[str, Any], explain: bool) -> list[str]:
    line = result["answer"] or "no answer"
    if result.get("choices") and result["answer"]:
        line += f" (probability {result['probability']:.2f})"
    elif result["probability"] is not None:
        line += f" (probability of yes {result['probability']:.2f})"
    elif result["answer"] is None and result["text"]:
        line += f" (the model said {result['text']!r})"
    return [line, *(f"  {own}" for own in result["explanation"].split("\n") if explain)]
