"""The commands `knowledge` and `riddle`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import semlens
from semlens.cli.options import Device, Encoder, Json, Knowledge, Top
from semlens.cli.printing import counted, print_results
from semlens.core import InputError

knowledge = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@knowledge.callback()
def _knowledge() -> None:
    """Build and inspect the weighted triples that describe, riddle and ask --explain reason with.

    \b
    Example:
      semlens knowledge show church
    """


@knowledge.command()
def build(
    out: Annotated[Path, Option(metavar="FILE", help="The store to write.")],
    triples: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="ConceptNet's dump, or tables of triples.")
    ] = None,
    captions: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Captions to learn from. May be repeated.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make one store from triples and captions, to give to --knowledge.

    \b
    Example:
      semlens knowledge build conceptnet-assertions-5.7.0.csv.gz --captions captions.json --out knowledge.parquet
    """
    result = semlens.knowledge_build(triples or (), captions=captions or (), out=out)
    line = f"{out} holds {counted(result['triples'], 'triple')}, of which {result['denied']:,} are denied."
    print_results([result], as_json, lambda _: [line])


@knowledge.command()
def show(
    concept: Annotated[str, Argument(metavar="CONCEPT", help="A word or a phrase.")],
    top: Top = 20,
    knowledge: Knowledge = None,
    as_json: Json = False,
) -> None:
    """List the heaviest triples about a concept, asserted or denied.

    \b
    Example:
      semlens knowledge show church --knowledge knowledge.parquet
    """

    def lines(result: dict[str, Any]) -> list[str]:
        rows = [f"{weight:8.4g}  {head}  {relation}  {tail}" for head, relation, tail, weight in result["triples"]]
        return rows or [f"No triple has {result['concept']!r}."]

    print_results([semlens.knowledge_show(concept, top=top, knowledge=knowledge)], as_json, lines)


def riddle(
    images: Annotated[
        list[Path] | None, Argument(metavar="IMAGE...", help="The pictures, or one strip of square pictures.")
    ] = None,
    top: Top = 10,
    reweighting: Annotated[
        str, Option(metavar="gur|bur|ur", help="Reweight labels across the pictures, within each, or not at all.")
    ] = "gur",
    batch: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of {images}, with paths from that file.")
    ] = None,
    encoder: Encoder = None,
    knowledge: Knowledge = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Find the one word that several pictures share.

    \b
    Example:
      semlens riddle 1.jpg 2.jpg 3.jpg 4.jpg
    """
    if bool(images) == bool(batch):
        raise InputError("Give either IMAGE..., or --batch FILE.")
    settings = {"top": top, "reweighting": reweighting, "encoder": encoder, "knowledge": knowledge, "device": device}
    if batch:
        results = semlens.riddle_batch(batch, **settings)
        print_results(results, as_json, lambda result: [result.get("error") or ", ".join(result["answers"])])
    else:
        print_results([semlens.riddle(images or [], **settings)], as_json, _guesses)


def _guesses(result: dict[str, Any]) -> list[str]:
    guesses = (f"{score:.3f}  {word}" for word, score in zip(result["answers"], result["scores"], strict=True))
    return [*guesses, *(f"Picture {at}: {', '.join(labels)}" for at, labels in enumerate(result["labels"], 1))]
