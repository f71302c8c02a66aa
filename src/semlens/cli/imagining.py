"""The command `whatif`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import semlens
from semlens.cli.options import Device, Json
from semlens.cli.printing import print_results
from semlens.core import InputError

_SHOWN = 4


def whatif(
    scene: Annotated[
        Path | None, Argument(metavar="SCENE_OR_IMAGE", help="A picture, or a file of CLEVR, GQA or COCO scenes.")
    ] = None,
    text: Annotated[
        str | None, Argument(metavar="TEXT", help="Actions and a question in English, or a CLEVR program as JSON.")
    ] = None,
    image: Annotated[str | None, Option(metavar="NAME", help="In a file of many scenes, the image of one.")] = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the scene before and after: PNG, SVG or PDF.")
    ] = None,
    batch: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of {scene or image, text}, with paths from that file.")
    ] = None,
    detector: Annotated[str | None, Option(metavar="M", help="The detector for photos. By default DETR.")] = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Answer a question about a scene as it would be after some actions, and show the steps.

    \b
    Example:
      semlens whatif scene.json "Paint the small ball cyan. How many things are cyan or large?" --draw after.png
    """
    if batch is not None and scene is None and not (draw or image):
        results = semlens.whatif_batch(batch, detector=detector, device=device)
        print_results(results, as_json, lambda result: [result.get("error") or _answer(result)])
    elif batch is None and scene is not None and text is not None:
        result = semlens.whatif(scene, text, image=image, draw=draw, detector=detector, device=device)
        print_results([result], as_json, lambda result: [_answer(result), *_steps(result)])
    else:
        raise InputError("Give either SCENE_OR_IMAGE and TEXT, or --batch FILE without --draw and --image.")


def _answer(result: dict[str, Any]) -> str:
    if isinstance(answer := result["answer"], list):
        return ", ".join(map(_named, answer)) or "nothing"
    return "parsed" if answer is None else str(answer)


def _named(thing: dict[str, Any]) -> str:
    if "name" in thing:
        return " ".join([f"#{thing['id']}", *thing["attributes"], thing["name"] or "thing"])
    adjectives = filter(None, map(thing.get, ("size", "color", "material")))
    return " ".join([f"#{thing['id']}", *adjectives, thing["shape"] or "thing"])


def _steps(result: dict[str, Any]) -> list[str]:
    """Things are named as they were until the first action, and as they end up after it."""
    old, new = ({thing["id"]: _named(thing) for thing in result[when]} for when in ("before", "after"))
    lines, edited = [], set[int]()
    for index, step in enumerate(result["steps"]):
        if step["action"] or edited.intersection(step["inputs"]):
            edited.add(index)
        names, output = old | new if index in edited else old, step["output"]
        if isinstance(output, list):
            listed = ", ".join(names.get(own, f"#{own}") for own in output) or "nothing"
            output = f"{len(output)} things" if len(output) > _SHOWN else listed
        call = ", ".join([*(f"step {own}" for own in step["inputs"]), *step["value_inputs"]])
        lines.append(f"{index:>3}  {step['type']}({call}): {'varies' if output is None else output}")
    return lines
