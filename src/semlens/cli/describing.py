"""The commands `describe`, `index` and `find`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli.options import Device, Encoder, Json, Knowledge, Top, with_model_options
from semlens.cli.printing import console, counted, print_results, print_skipped, printable
from semlens.core import InputError

_Model = Annotated[
    str | None,
    Option(metavar="M", help="The vision-language model, or none. By default SmolVLM-256M, at --image-size 512."),
]
_Detector = Annotated[str | None, Option(metavar="M", help="The object detector. By default DETR.")]


@with_model_options
def describe(
    images: Annotated[list[Path] | None, Argument(metavar="IMAGE...", help="Image files, or folders of them.")] = None,
    method: Annotated[
        str, Option(metavar="lens|sdg|hmm", help="One caption, a clause for each event, or the 2011 corpus-guided HMM.")
    ] = "lens",
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the graph beside the photo: PNG, SVG or PDF.")
    ] = None,
    graphml: Annotated[Path | None, Option(metavar="FILE", help="Write the graph as GraphML.")] = None,
    batch: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of {image}, with paths from that file.")
    ] = None,
    model: _Model = None,
    detector: _Detector = None,
    encoder: Encoder = None,
    knowledge: Knowledge = None,
    as_json: Json = False,
    **model_options: Any,
) -> None:
    """Describe images by a graph of their entities, traits, events and scene, and by sentences that come from it.

    \b
    Example:
      semlens describe photo.jpg --draw graph.png
    """
    from semlens.formats.batches import read_image_lists
    from semlens.formats.folder import named_images

    if bool(images) == bool(batch):
        raise InputError("Give either IMAGE, or --batch FILE.")
    named = (
        [own for listed in read_image_lists(batch, "image") for own in listed] if batch else named_images(images or [])
    )
    settings = {"method": method, "detector": detector, "encoder": encoder, "knowledge": knowledge, **model_options}
    if len(named) == 1:
        result = semlens.describe(named[0][1], model, draw=draw, graphml=graphml, **settings)
        print_results([{"image": named[0][0], **result}], as_json, _graph_in_words)
    elif draw or graphml:
        raise InputError(f"--draw and --graphml take one image, and there are {len(named):,}. Give one at a time.")
    else:
        results = semlens.Describer(model, **settings).each(named)
        print_results(results, as_json, lambda result: [f"{result['image']}: {result['caption'] or result['error']}"])


@with_model_options
def index(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The images, in it and below it.")],
    out: Annotated[Path, Option(metavar="DIR", help="The index to make, continue or bring up to date.")],
    model: _Model = None,
    detector: _Detector = None,
    encoder: Encoder = None,
    knowledge: Knowledge = None,
    as_json: Json = False,
    **model_options: Any,
) -> None:
    """Index a folder of images for `find`. Run it again to continue, or to take in what has changed.

    \b
    Example:
      semlens index photos/ --out photos.index/
    """
    settings = {"detector": detector, "encoder": encoder, "knowledge": knowledge, **model_options}
    summary = semlens.index(folder, out, model, progress=True, **settings)
    if as_json:
        print(json.dumps(summary))
        return
    changes = f"{summary['added']:,} added and {summary['removed']:,} removed in {summary['seconds']:,.0f} s"
    print(printable(f"{out} holds {counted(summary['images'], 'image')}: {changes}."))
    print_skipped(console(), summary, "--json")


def find(
    index: Annotated[Path, Argument(metavar="DIR", help="What `semlens index` wrote.")],
    query: Annotated[str | None, Argument(metavar="QUERY", help="English, which may use no, without, and, or.")] = None,
    top: Top = 10,
    batch: Annotated[Path | None, Option(metavar="FILE", help="JSON Lines of {query}.")] = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Find the indexed images that fit a description, and show what matched.

    \b
    Example:
      semlens find photos.index/ "a dog on grass and no people"
    """
    if batch is not None and query is None:
        results = semlens.find_batch(index, batch, top=top, device=device)
    elif batch is None and query is not None:
        results = iter([semlens.find(index, query, top=top, device=device)])
    else:
        raise InputError("Give either QUERY, or --batch FILE.")
    print_results(results, as_json, lambda result: [result["query"]] * bool(batch) + _ranking(result))


def _graph_in_words(result: dict[str, Any]) -> list[str]:
    entities = (f"{entity['name']} {entity['confidence']:.2f}" for entity in result["entities"])
    lines = {
        "scene": f"{result['scene']['name']} {result['scene']['confidence']:.2f}",
        "entities": ", ".join(entities),
        "triples": ", ".join(f"({', '.join(triple)})" for triple in result["triples"]),
        "rejected": ", ".join(
            f"{note['name']} {note['presence']:.2f}" for note in result["revisions"] if not note["kept"]
        ),
    }
    return [result["caption"], *(f"  {name}: {text}" for name, text in lines.items() if text)]


def _ranking(result: dict[str, Any]) -> list[str]:
    lines = []
    for found in result["results"]:
        said = {"matched": found["matched"], "not in its graph": found["missing"]}
        notes = "; ".join(f"{name}: {', '.join(parts)}" for name, parts in said.items() if parts)
        lines.append(f"{found['score']:.3f}  {found['image']}  {notes}".rstrip())
    return lines or ["No image satisfies this query."]
