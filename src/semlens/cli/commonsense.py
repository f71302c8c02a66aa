"""The command `commonsense train`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import semlens
from semlens.cli.options import Device, Encoder, Json
from semlens.cli.printing import console, continuable, counted, print_skipped, printable

commonsense = Typer(rich_markup_mode=None, no_args_is_help=True)


@commonsense.callback()
def _group() -> None:
    """Train a model of your own for `describe VIDEO --checkpoint DIR`.

    \b
    Example:
      semlens commonsense train V2C.json --videos clips/ --out model/
    """


@commonsense.command()
def train(
    annotations: Annotated[Path, Argument(metavar="ANNOTATIONS", help="Captions with their commonsense, as in V2C.")],
    videos: Annotated[Path, Option(metavar="DIR", help="The videos, or their features as .npy files.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model to make or continue.")],
    epochs: Annotated[int, Option(metavar="N", help="Passes over the captions.")] = 15,
    width: Annotated[int, Option(metavar="N", help="The size of a state. The paper has 512.")] = 256,
    layers: Annotated[int, Option(metavar="N", help="The layers of each decoder. The paper has 6.")] = 2,
    frames: Annotated[int, Option(metavar="N", help="How many frames of each video to encode.")] = 8,
    encoder: Encoder = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the weights and the choice of held-out videos.")] = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Train a video encoder with a caption decoder and a commonsense decoder. Run it again to continue.

    \b
    Example:
      semlens commonsense train V2C.json --videos clips/ --out model/
    """
    sizes: dict[str, Any] = {"epochs": epochs, "width": width, "layers": layers, "frames": frames}
    with continuable():
        summary = semlens.commonsense_train(
            annotations, videos, out, encoder=encoder, seed=seed, device=device, **sizes
        )
    if as_json:
        print(json.dumps(summary))
        return
    held, kept = len(summary["held_out"]), summary["kept_epoch"]
    print(printable(f"{out} holds epoch {kept} of {epochs}, from {counted(summary['videos'] - held, 'video')}."))
    part, where = ("held_out", f"on {counted(held, 'held-out video')}") if held else ("training", "in training")
    for name, loss in summary["epochs"][kept - 1][part].items():
        print(f"The {name} loss {where} went from {summary['epochs'][0][part][name]:.2f} to {loss:.2f}.")
    print_skipped(console(), summary, "training/summary.json")
