"""Uploads. A form is turned into the JSON that says the same, so each endpoint has one schema and one check."""

import json
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import python_multipart  # noqa: F401 (Starlette would miss it only at the first upload)
from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from semlens.service.errors import invalid
from semlens.service.gate import check_values, is_form, replaying
from semlens.service.images import data_uri
from semlens.service.limits import MAX_OBJECTS

_LISTS = frozenset(["captions", "objects", "absent", "relations", "questions", "probes"])


class UploadRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_either(request: Request) -> Response:
            if is_form(request):
                scope = {**request.scope, "headers": [(b"content-type", b"application/json")]}
                request = Request(scope, replaying(json.dumps(await _fields(request)).encode(), request.receive))
            return await handle(request)

        return handle_either


def form_schema(body: type[BaseModel]) -> dict[str, Any]:
    """What OpenAPI says of the form, beside the JSON."""
    schema = body.model_json_schema(ref_template="#/components/schemas/{model}")
    properties = schema["properties"] | {"image": {"type": "string", "format": "binary"}}
    form = {"type": "object", "properties": properties, "required": schema["required"]}
    return {"requestBody": {"content": {"multipart/form-data": {"schema": form}}}}


async def _fields(request: Request) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    async with request.form(max_files=1, max_fields=2 * MAX_OBJECTS, max_part_size=2**20) as form:
        check_values(
            "".join(value for _, value in form.multi_items() if isinstance(value, str)).encode(errors="ignore")
        )
        for name in form:
            values: list[Any] = []
            for value in form.getlist(name):
                if isinstance(value, str):
                    values += _items(value) if name in _LISTS else [value]
                elif name == "image":
                    values.append(data_uri(await value.read()))
                else:
                    raise invalid(name[:40], "only the image may be a file. Send this as text.")
            fields[name] = values if name in _LISTS or len(values) > 1 else values[0]
    return fields


def _items(text: str) -> list[Any]:
    """A list's field holds one item, or JSON for one or for several."""
    if text.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return value if isinstance(value := json.loads(text), list) else [value]
    return [text]
