"""What every request passes before the application sees it: access, a place in the queue, and limits on its body."""

import asyncio
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from semlens.service import limits
from semlens.service.access import Access
from semlens.service.errors import Refusal

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    """`public` are the paths that need no key."""

    def __init__(self, app: ASGIApp, access: Access, allowed: limits.Limits, public: Collection[str]) -> None:
        self._app, self._access, self._limits, self._public = app, access, allowed, public
        self._admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._access.check(request, scope["path"].removeprefix(scope.get("root_path", "")) not in self._public)
            if request.method == "POST":
                await self._admit(request, with_headers)
            else:
                await self._app(scope, receive, with_headers)
        except Refusal as refusal:
            await refusal.response()(scope, receive, with_headers)
        except ClientDisconnect:
            pass
        return None

    async def _admit(self, request: Request, send: Send) -> None:
        if (declared := request.headers.get("content-length", "")).isdecimal():
            self._check_size(float(declared))
        if self._admitted >= self._limits.queue:
            raise Refusal(503, "busy", f"The server is busy: its queue of {self._limits.queue} is full. Try again.")
        self._admitted += 1
        try:
            await self._app(request.scope, replaying(await self._body(request), request.receive), send)
        finally:
            self._admitted -= 1

    async def _body(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(limits.BODY_SECONDS):
                async for chunk in request.stream():
                    self._check_size(len(body) + len(chunk))
                    body += chunk
        except TimeoutError:
            raise Refusal(408, "too_slow", f"The body took over {limits.BODY_SECONDS:g} s to arrive.") from None
        if not is_form(request):
            check_values(body)
        return bytes(body)

    def _check_size(self, size: float) -> None:
        if size > self._limits.body_bytes:
            most = self._limits.max_megabytes
            raise Refusal(413, "too_large", f"The request is too large. Send an image of at most {most:g} MB.")


def check_values(text: bytes | bytearray) -> None:
    """Before it is parsed as JSON."""
    if sum(map(text.count, b",[{")) > limits.MAX_VALUES:
        raise Refusal(413, "too_large", f"The request has over {limits.MAX_VALUES:,} values. Send fewer labels.")


def is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


def replaying(body: bytes, receive: Receive) -> Receive:
    """A channel that gives `body`, and then whatever comes next, such as a disconnection."""
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
