"""Every failure as a status and a body in OpenAI's shape, with nothing in it of the server's own."""

import json
import logging
import re

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from semlens.core import ImageError, InputError, SemlensError

_PATH = re.compile(r"(?<![\w/])(?:[A-Za-z]:\\|~?/|\w+://)[^\s'\"()]+")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_LISTED_FAULTS = 3

_log = logging.getLogger(__name__)


class Fault(BaseModel):
    message: str = Field(description="The cause and the fix.")
    type: str
    param: str | None = Field(description="The field at fault.")
    code: str


class Failure(BaseModel):
    error: Fault


class Refusal(HTTPException):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(status, message, _HEADERS.get(status))
        self.code, self.param = code, param

    def response(self) -> Response:
        kind = "invalid_request_error" if self.status_code < 500 else "server_error"
        failure = Failure(error=Fault(message=self.detail, type=kind, param=self.param, code=self.code))
        # Python's own encoder copes with half a surrogate pair, which a request may hold.
        return Response(json.dumps(failure.model_dump()), self.status_code, self.headers, "application/json")


def invalid(param: str, message: str) -> Refusal:
    return Refusal(422, "invalid_value", f"{param}: {message}", param)


def explain_errors(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, SemlensError, Exception):
        app.add_exception_handler(kind, _handle)


def _handle(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            refusal = error
        case HTTPException():
            code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "unreadable_body")
            refusal = Refusal(error.status_code, code, f"{error.detail.rstrip('.')}. The page /docs lists the API.")
            refusal.headers = error.headers
        case RequestValidationError():
            refusal = _of_fields(error)
        case ImageError():
            refusal = invalid("image", f"{_public(error)}.")
        case InputError():
            refusal = Refusal(422, "invalid_value", _public(error).replace("--probes", "probes"))
        case SemlensError():
            _log.error("%s", error)
            refusal = Refusal(502, "model_failed", "The model failed to answer. The server's log says why.")
        case _:
            refusal = Refusal(500, "internal_error", "The server failed. Its log says why.")
    return refusal.response()


def _public(error: Exception) -> str:
    """It may quote another server, which may name its files."""
    return _PATH.sub("[hidden]", str(error))


def _of_fields(error: RequestValidationError) -> Refusal:
    faults: dict[str, str] = {}
    # Where a field takes one thing or a list, the deeper fault is the one that was meant.
    for fault in sorted(error.errors(), key=lambda fault: (-len(fault["loc"]), fault["type"].endswith("_type"))):
        if fault["type"] == "json_invalid":
            return Refusal(400, "unreadable_body", f"The body is not JSON, from character {fault['loc'][-1]} on.")
        steps = (str(step)[:40] for step in fault["loc"][1:] if not re.search(r"\[|^(?:constrained-)?str$", str(step)))
        said = "there is no such field" if fault["type"] == "extra_forbidden" else fault["msg"]
        faults.setdefault(".".join(steps), said.removeprefix("Value error, "))
    if "" in faults:
        return Refusal(400, "unreadable_body", "Send a JSON object, with Content-Type: application/json.")
    listed = [f"{place}: {said[0].lower()}{said[1:]}." for place, said in faults.items()][:_LISTED_FAULTS]
    return Refusal(422, "invalid_value", " ".join(listed), next(iter(faults)))
