"""The command `serve`."""

from typing import Annotated, Any

from typer import Option

import semlens
from semlens.cli.options import Inpainter, with_model_options


@with_model_options
def serve(
    model: Annotated[
        str | None, Option(metavar="M", help="As for ask. Without it, only augment and rewrite work.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Beyond loopback, set SEMLENS_SERVE_KEY or give --no-key.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes a free one.")] = 8000,
    detector: Annotated[str | None, Option(metavar="M", help="Labels the images that come without objects.")] = None,
    depth: Annotated[str | None, Option(metavar="M", help="A depth model, for nearer and farther.")] = None,
    inpainter: Inpainter = None,
    no_key: Annotated[bool, Option("--no-key", help="Let in anyone who can connect.")] = False,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that the server goes by. It may be repeated.")
    ] = None,
    max_megabytes: Annotated[float, Option(metavar="N", help="The largest image file.")] = 20,
    max_megapixels: Annotated[float, Option(metavar="N", help="The largest picture.")] = 25,
    queue: Annotated[int, Option(metavar="N", help="The most requests at once. Others are told to retry.")] = 16,
    **model_options: Any,
) -> None:
    """Serve a web page, an HTTP API, and an OpenAI-compatible endpoint that puts repair in front of the model.

    \b
    Example:
      semlens serve --model HuggingFaceTB/SmolVLM-256M-Instruct --image-size 512
    """
    semlens.serve(
        model, host=host, port=port, detector=detector, depth=depth, inpainter=inpainter, no_key=no_key,
        allow_hosts=allow_host or (), max_megabytes=max_megabytes, max_megapixels=max_megapixels, queue=queue,
        **model_options,
    )  # fmt: skip
