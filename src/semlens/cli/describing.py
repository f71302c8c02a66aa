"""The commands `describe`, `index` and `find`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli.options import Device, Encoder, Json, Knowledge, Ray, Top, WorkerGpus, Workers, with_model_options
from semlens.cli.printing import console, continuable, counted, print_results, print_skipped, printable
from semlens.core import InputError

_Model = Annotated[
    str | None,
    Option(metavar="M", help="The vision-language model, or none. By default SmolVLM-256M, at --image-size 512."),
]
_Detector = Annotated[str | None, Option(metavar="M", help="The object detector. By default DETR.")]


@with_model_options
def describe(
    images: Annotated[
        list[Path] | None, Argument(metavar="IMAGE_OR_VIDEO...", help="Image or video files, or folders of them.")
    ] = None,
    commonsense: Annotated[
        bool, Option("--commonsense", help="Add why it is done, what follows, and what the doer is like.")
    ] = False,
    caption: Annotated[str | None, Option(metavar="TEXT", help="Give the commonsense of this caption.")] = None,
    question: Annotated[str | None, Option(metavar="TEXT", help="Ask why, or what happens next.")] = None,
    frames: Annotated[
        int | None, Option(metavar="N", help="How many frames of a video to caption. By default 1 to 3.")
    ] = None,
    writer: Annotated[
        str | None, Option(metavar="M", help="The language model for commonsense. By default a tuned SmolLM2-360M.")
    ] = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="DIR", help="Write it all with a model from `semlens commonsense train`.")
    ] = None,
    method: Annotated[
        str | None,
        Option(metavar="lens|sdg|hmm", help="One caption (the default), a clause for each event, or the 2011 HMM."),
    ] = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the graph beside the photo: PNG, SVG or PDF.")
    ] = None,
    graphml: Annotated[Path | None, Option(metavar="FILE", help="Write the graph as GraphML.")] = None,
    batch: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of {image or video}, with paths from that file.")
    ] = None,
    model: _Model = None,
    detector: _Detector = None,
    encoder: Encoder = None,
    knowledge: Knowledge = None,
    as_json: Json = False,
    **model_options: Any,
) -> None:
    """Describe images by a graph of their entities, traits, events and scene, and videos by a caption and a story.

    \b
    Example:
      semlens describe photo.jpg --draw graph.png
      semlens describe clip.mp4 --commonsense
    """
    from semlens.formats.batches import Told, read_told
    from semlens.formats.folder import is_image, named_images
    from semlens.formats.video import is_video
    from semlens.reasoning.descriptions import describe_each

    if (images and batch) or not (images or batch or caption):
        raise InputError("Give either IMAGE, VIDEO or --caption, or --batch FILE.")
    if batch:
        listed = read_told(batch, with_texts=commonsense or bool(checkpoint))
        items = [own._replace(caption=own.caption or caption, question=own.question or question) for own in listed]
    else:
        named = named_images(images, lambda own: is_image(own) or is_video(own)) if images else [(None, None)]
        items = [Told(name, path, caption, question) for name, path in named]
    settings: dict[str, Any] = {
        "commonsense": commonsense,
        "frames": frames,
        "writer": writer,
        "checkpoint": checkpoint,
    }
    settings |= {"method": method, "detector": detector, "encoder": encoder, "knowledge": knowledge, **model_options}
    if len(items) == 1:
        name, path, caption, question = items[0]
        result = semlens.describe(
            path, model, caption=caption, question=question, draw=draw, graphml=graphml, **settings
        )
        print_results([{"image": name, **result}], as_json, _graph_in_words if "scene" in result else _story_in_words)
    elif draw or graphml:
        raise InputError(f"--draw and --graphml take one image, and there are {len(items):,}. Give one at a time.")
    else:
        print_results(describe_each(items, model, **settings), as_json, _in_one_line)


@with_model_options
def index(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The images, in it and below it.")],
    out: Annotated[Path, Option(metavar="DIR", help="The index to make, continue or bring up to date.")],
    model: _Model = None,
    detector: _Detector = None,
    encoder: Encoder = None,
    knowledge: Knowledge = None,
    workers: Workers = 1,
    ray: Ray = None,
    worker_gpus: WorkerGpus = 0,
    as_json: Json = False,
    **model_options: Any,
) -> None:
    """Index a folder of images for `find`. Run it again to continue, or to take in what has changed.

    \b
    Example:
      semlens index photos/ --out photos.index/
    """
    settings = {"detector": detector, "encoder": encoder, "knowledge": knowledge, **model_options}
    settings |= {"workers": workers, "ray": ray, "worker_gpus": worker_gpus}
    with continuable():
        summary = semlens.index(folder, out, model, **settings)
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


def _said(result: dict[str, Any]) -> str:
    return str(next(filter(None, map(result.get, ("answer", "story", "caption", "error")))))


def _in_one_line(result: dict[str, Any]) -> list[str]:
    return [f"{result['image']}: {_said(result)}" if result["image"] else _said(result)]


def _story_in_words(result: dict[str, Any]) -> list[str]:
    lines = {"caption": result["caption"]} if _said(result) != result["caption"] else {}
    for kind, phrases in result.get("alternatives", {}).items():
        lines[kind] = "; ".join(own["text"] for own in phrases)
    lines |= {f"at {own['time']:.1f} s": own["caption"] for own in result.get("frames", ())}
    return [_said(result), *(f"  {name}: {text}" for name, text in lines.items())]


def _ranking(result: dict[str, Any]) -> list[str]:
    lines = []
    for found in result["results"]:
        said = {"matched": found["matched"], "not in its graph": found["missing"]}
        notes = "; ".join(f"{name}: {', '.join(parts)}" for name, parts in said.items() if parts)
        lines.append(f"{found['score']:.3f}  {found['image']}  {notes}".rstrip())
    return lines or ["No image satisfies this query."]
