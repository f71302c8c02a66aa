"""The commands under `watermark`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import semlens
from semlens.cli.options import Device, Json, Workers
from semlens.cli.printing import console, continuable, counted, print_results, printable, table
from semlens.core import InputError

watermark = Typer(rich_markup_mode=None, no_args_is_help=True)

Registry = Annotated[Path, Argument(metavar="REGISTRY", help="The file of secret keys.")]
Name = Annotated[str, Argument(metavar="NAME", help="The owner.")]
Generator = Annotated[str, Option(metavar="FILE.py:FUNCTION", help="A function that returns the torch generator.")]
Data = Annotated[Path, Option(metavar="PATH", help="Authentic images: a folder, an IDX file or a .npy file.")]
Latent = Annotated[str | None, Option(metavar="N,...", help="The shape of the generator's noise, as 100 or 100,1,1.")]
Low = Annotated[float, Option(metavar="-1|0", help="Black in the generator's images. White is 1.")]
Edit = Annotated[str | None, Option(metavar="EDIT", help="blur, crop, noise, jpeg or combination.")]
Seed = Annotated[int, Option(metavar="N", help="Seeds the noise and the edits.")]


@watermark.callback()
def _group() -> None:
    """Mark images with secret keys, and find whose they are.

    \b
    Example:
      semlens watermark keygen keys.sqlite studio
      semlens watermark mark keys.sqlite studio made.png marked.png
      semlens watermark detect keys.sqlite found.jpg
    """


@watermark.command()
def keygen(
    registry: Registry,
    names: Annotated[list[str], Argument(metavar="NAME...", help="The new owners.")],
    as_json: Json = False,
) -> None:
    """Give each owner a secret key. The registry is made if need be, and only you can read it.

    \b
    Example:
      semlens watermark keygen keys.sqlite studio
    """
    result = semlens.watermark_keygen(registry, names)
    print_results(
        [result], as_json, lambda own: [f"Added {len(names):,}. {registry} has {counted(own['keys'], 'key')}."]
    )


@watermark.command("list")
def owners(registry: Registry, as_json: Json = False) -> None:
    """Name the owners. Keys are never shown.

    \b
    Example:
      semlens watermark list keys.sqlite
    """
    print_results(semlens.watermark_list(registry), as_json, lambda own: [own["owner"] + " (tuned)" * own["tuned"]])


@watermark.command()
def mark(
    registry: Registry,
    name: Name,
    image: Annotated[Path, Argument(metavar="IMAGE", help="It is not changed.")],
    out: Annotated[Path, Argument(metavar="OUT", help="A new PNG, JPEG, WebP or TIFF file.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace another file at OUT.")] = False,
    as_json: Json = False,
) -> None:
    """Write a copy of an image with the owner's mark.

    \b
    Example:
      semlens watermark mark keys.sqlite studio made.png marked.png
    """
    result = semlens.watermark_mark(registry, name, image, out, overwrite=overwrite)
    print_results([result], as_json, lambda own: [f"Wrote {out}, marked for {own['owner']}."])


@watermark.command()
def detect(
    registry: Registry,
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Files, or folders of them.")],
    false_rate: Annotated[
        float | None, Option(metavar="P", help="The chance of an owner for an unmarked image. By default 1e-6.")
    ] = None,
    tuned: Annotated[bool, Option("--tuned", help="Judge them as images of the generators from `tune`.")] = False,
    workers: Workers = 1,
    as_json: Json = False,
) -> None:
    """Give each image's owner, or none, with a p-value.

    \b
    Example:
      semlens watermark detect keys.sqlite found.jpg downloads/
    """
    from semlens.attribution.detecting import detections

    print_results(detections(registry, images, false_rate, tuned, workers), as_json, _detected)


def _detected(result: dict[str, Any]) -> Iterator[str]:
    if "error" in result:
        yield f"{result['image']}: not judged"
    else:
        named = " and ".join([result["owner"], *result["others"]]) if result["owner"] else "no owner"
        yield f"{result['image']}: {named} (p = {result['p_value']:.2g})"


@watermark.command()
def tune(
    registry: Registry,
    name: Name,
    generator: Generator,
    data: Data,
    out: Annotated[Path, Option(metavar="FILE", help="A new .safetensors file for the tuned weights.")],
    latent: Latent = None,
    low: Low = -1,
    robust: Edit = None,
    steps: Annotated[int | None, Option(metavar="N", help="Steps of training. By default 300.")] = None,
    rate: Annotated[float | None, Option(metavar="R", help="Adam's rate. By default 0.001.")] = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Fine-tune a generator so that its own images bear the owner's key, and with --robust outlast an edit.

    \b
    Example:
      semlens watermark tune keys.sqlite studio --generator gan.py:load --latent 64 --data real/ --out s.safetensors
    """
    given: dict[str, Any] = {key: own for key, own in (("steps", steps), ("rate", rate)) if own is not None}
    with continuable():
        result = semlens.watermark_tune(
            registry, name, generator, data, out, latent=_shape(latent), low=low, robust=robust, seed=seed,
            device=device, **given,
        )  # fmt: skip
    _print_figures(result, as_json)
    if not as_json:
        print(printable(f"Wrote {out}."))


@watermark.command()
def check(
    registry: Registry,
    weights: Annotated[list[Path], Argument(metavar="WEIGHTS...", help="The files that `tune` wrote.")],
    generator: Generator,
    data: Data,
    latent: Latent = None,
    low: Low = -1,
    edit: Edit = None,
    count: Annotated[int, Option(metavar="N", help="The images to make with each.")] = 2000,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Measure how well tuned generators are told apart, and give the bound of the sufficient conditions.

    \b
    Example:
      semlens watermark check keys.sqlite tuned/*.safetensors --generator gan.py:load --latent 64 --data real/
    """
    result = semlens.watermark_check(
        registry, weights, generator, data, latent=_shape(latent), low=low, edit=edit, count=count, seed=seed,
        device=device,
    )  # fmt: skip
    _print_figures(result, as_json)


def _shape(latent: str | None) -> list[int] | None:
    sides = None if latent is None else latent.replace(",", " ").replace("x", " ").split()
    if sides is not None and not (sides and all(side.isdecimal() and int(side) for side in sides)):
        raise InputError(f"--latent is {latent!r:.80}. Give whole numbers, as 100 or 100,1,1.")
    return None if sides is None else list(map(int, sides))


def _print_figures(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result))
        return
    columns, bound = ("distinguishability", "attributability", "shift"), result["conditions"]
    rows = table(f"After {result['edit']}" if result["edit"] else "Owner", *map(str.title, columns))
    for own in [*result["generators"], *[result | {"owner": "Mean"}] * (len(result["generators"]) > 1)]:
        rows.add_row(printable(own["owner"]), *(f"{own[key]:.3f}" for key in columns))
    console().print(rows)
    print(
        f"The conditions hold with delta = {bound['delta']:.2g}. Unedited, distinguishability is at least "
        f"{bound['distinguishability_at_least']:.3f}, and attributability among {counted(result['keys'], 'key')} at "
        f"least {bound['attributability_at_least']:.3f}."
        if bound["hold"]
        else "The sufficient conditions give no bound. Tune for more --steps, or check on the data that was tuned on."
    )
