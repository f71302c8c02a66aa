"""The application, for `semlens serve` or for a server of the user's own."""

from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, FastAPI, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

import semlens
from semlens.core import InputError
from semlens.models import Model, load_model
from semlens.probes import KINDS, PathLike, Tools
from semlens.service import asking, augmenting, chat, examining, pages, rewriting
from semlens.service.access import KEY_VARIABLE, Access
from semlens.service.errors import Failure, explain_errors
from semlens.service.gate import Gate
from semlens.service.limits import Limits
from semlens.service.workshop import Shared, Workshop

_ABOUT = (
    "Labelled probes from your images, and answers that do not contradict each other. Send JSON with the image as a "
    "data: URI, or upload it in a form with the same fields."
)
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request cannot be used, and the message says why."},
    "5XX": {"model": Failure, "description": "502: the model failed. 503: the queue is full."},
}
_KEY = HTTPBearer(auto_error=False, description=f"Needed if the server was started with {KEY_VARIABLE}.")

router = APIRouter()


class Info(BaseModel):
    version: str
    model: str | None
    detector: bool = Field(description="Whether augment can label an image by itself.")
    probes: list[str]
    limits: Limits


@router.get("/info")
async def info(workshop: Shared) -> Info:
    """What this server has, and its limits."""
    return Info(
        version=semlens.__version__,
        model=workshop.model_name,
        detector=workshop.tools.detector is not None,
        probes=list(KINDS),
        limits=workshop.limits,
    )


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
    access, limits = Access(no_key, allow_hosts), Limits(max_megabytes, max_megapixels, queue)
    tools = Tools.named(detector, depth, inpainter, model_options.get("device", "auto"))
    if model is None and (idle := sorted(model_options.keys() - {"device"})):
        raise InputError(f"--{idle[0].replace('_', '-')} is an option of the model. Add --model, or leave it out.")
    _load(tools)
    answerer = None if model is None else load_model(model, **model_options)

    app = FastAPI(
        title="semlens",
        version=semlens.__version__,
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.workshop = Workshop(answerer, tools, limits)
    for api in (augmenting.router, asking.router, rewriting.router, examining.router, chat.router, router):
        app.include_router(api, responses=_FAILURES, dependencies=[Security(_KEY)])
    app.include_router(pages.router)
    explain_errors(app, filter(None, (tools.detector, tools.depth, tools.inpainter)))
    app.add_middleware(Gate, access=access, allowed=limits, public={"/", "/docs", "/openapi.json"})
    return app


def _load(tools: Tools) -> None:
    """Now, so that a fault stops the server from starting, and not a request. Each loader keeps what it loaded."""
    if tools.detector:
        from semlens.models.detector import load_detector

        load_detector(tools.detector, tools.device)
    if tools.depth:
        from semlens.probes.distances import check_depth

        check_depth(tools.depth, tools.device)
    if tools.inpainter:
        from semlens.models.inpainter import load_inpainter

        load_inpainter(tools.inpainter)
