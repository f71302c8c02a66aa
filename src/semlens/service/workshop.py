"""What the endpoints share: the model, the tools, and the one thread that uses them."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePath
from typing import Annotated

from fastapi import Depends, Request

from semlens.formats import Photo
from semlens.models import Answerer
from semlens.probes import Tools
from semlens.service.errors import Refusal
from semlens.service.images import received
from semlens.service.limits import Limits
from semlens.service.remembering import Remembering

_WATCH_SECONDS = 0.1


class Workshop:
    def __init__(self, model: Answerer | None, tools: Tools, limits: Limits) -> None:
        self.tools, self.limits = tools, limits
        self._model = None if model is None else Remembering(model)
        self.model_name = None if model is None else _public_name(model.info.name)
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="semlens-serve")

    def model(self) -> Remembering:
        if self._model is None:
            raise Refusal(409, "no_model", "This server has no model. Start it with: semlens serve --model M")
        return self._model

    async def run[R](self, request: Request, image: str, work: Callable[[Photo], R]) -> R:
        """Do `work` in its turn, unless the client has left by then. So only one image is decoded at a time."""
        photo = await asyncio.to_thread(received, image, self.limits)
        turn = asyncio.wrap_future(self._worker.submit(work, photo))
        try:
            while not (await asyncio.wait([turn], timeout=_WATCH_SECONDS))[0]:
                if await request.is_disconnected():
                    raise Refusal(499, "client_left", "The client closed the connection.")
            return turn.result()
        finally:
            turn.cancel()


def _public_name(name: str) -> str:
    """Some servers name a model by its file. A wrapper puts that name in brackets after its own."""
    if wrapped := re.fullmatch(r"(\w+\()(.+)(\))", name):
        return wrapped[1] + _public_name(wrapped[2]) + wrapped[3]
    return PurePath(name).name if PurePath(name).is_absolute() else name


async def _workshop(request: Request) -> Workshop:
    workshop: Workshop = request.app.state.workshop
    return workshop


Shared = Annotated[Workshop, Depends(_workshop)]
