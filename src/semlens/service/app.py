"""The endpoints, put together behind their guards."""

from typing import Any

from fastapi import APIRouter, FastAPI, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

import semlens
from semlens.probes import KINDS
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


def application(workshop: Workshop, access: Access) -> FastAPI:
    app = FastAPI(
        title="semlens",
        version=semlens.__version__,
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.workshop = workshop
    for api in (augmenting.router, asking.router, rewriting.router, examining.router, chat.router, router):
        app.include_router(api, responses=_FAILURES, dependencies=[Security(_KEY)])
    app.include_router(pages.router)
    explain_errors(app)
    app.add_middleware(Gate, access=access, allowed=workshop.limits, public={"/", "/docs", "/openapi.json"})
    return app
