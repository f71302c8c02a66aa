"""From the user's options to an application, for `semlens serve` or for a server of their own."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from semlens.core import InputError, needing
from semlens.models import Model, load_model
from semlens.probes import PathLike, Tools
from semlens.service.limits import Limits

if TYPE_CHECKING:
    from fastapi import FastAPI


def create_app(
    model: Model | None = None,
    *,
    detector: PathLike | None = None,
    depth: PathLike | None = None,
    inpainter: PathLike | None = None,
    no_key: bool = False,
    allow_hosts: Iterable[str] = (),
    max_megabytes: float = 20,
    max_megapixels: float = 25,
    queue: int = 16,
    **model_options: Any,
) -> FastAPI:
    """An ASGI application, with the same guards as `semlens serve`. `model` is anything that `load_model` takes."""
    with needing("serve", "semlens serve"):
        from semlens.service.access import Access
        from semlens.service.app import application
        from semlens.service.workshop import Workshop

    access, limits = Access(no_key, allow_hosts), Limits(max_megabytes, max_megapixels, queue)
    tools = Tools.named(detector, depth, inpainter, model_options.get("device", "auto"))
    if model is None and (idle := sorted(model_options.keys() - {"device"})):
        raise InputError(f"--{idle[0].replace('_', '-')} is an option of the model. Add --model, or leave it out.")
    tools.load()
    if tools.detector:
        from semlens.models.detector import load_detector

        load_detector(tools.detector, tools.device)
    answerer = None if model is None else load_model(model, **model_options)
    return application(Workshop(answerer, tools, limits), access)
