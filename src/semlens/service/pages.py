"""The page, and the API's reference. Each is one response that fetches nothing, and runs only its own script."""

import base64
import hashlib
import json
from functools import cache
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

router = APIRouter(include_in_schema=False)


@router.get("/")
def page() -> HTMLResponse:
    return _rendered("page.html.j2", script=_source("page.js"))


@router.get("/docs")
def reference(request: Request) -> HTMLResponse:
    return _rendered("reference.html.j2", api=request.app.openapi())


@cache
def _environment() -> Environment:
    loader = ChoiceLoader([PackageLoader("semlens.service"), PackageLoader("semlens.auditing")])
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters.update(json=lambda value: json.dumps(value, indent=2))
    return environment


def _source(name: str) -> str:
    return _environment().get_template(name).render()


def _rendered(template: str, script: str = "", **values: Any) -> HTMLResponse:
    style = _source("report.css") + _source("page.css")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    html = _environment().get_template(template).render(values, script=script, style=style)
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
