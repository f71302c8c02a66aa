"""The HTTP API, with a model that says yes. Each request has a picture or a text that the server has not seen."""

import base64
import io
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx2
from inputs import Inputs
from PIL import Image

_REQUESTS = 20
_QUESTION = "Is there a dog and no cat?"


def _uri(path: Path, large: bool) -> str:
    with Image.open(path) as photo:
        photo.convert("RGB").resize((4000, 3000) if large else (640, 480)).save(file := io.BytesIO(), "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _chat(uri: str) -> dict[str, Any]:
    content = [{"type": "image_url", "image_url": {"url": uri}}, {"type": "text", "text": _QUESTION}]
    return {"model": "semlens", "messages": [{"role": "user", "content": content}]}


def rows(data: Path, folder: Path) -> Iterator[str]:
    Inputs(data, folder, 200 * _REQUESTS).write_for("questions.txt captions.txt")
    questions, captions = (iter((folder / f"{own}.txt").read_text().splitlines()) for own in ("questions", "captions"))
    photos = sorted((data / "vqa/coco/images").iterdir())[:_REQUESTS]
    labels = {"objects": [{"name": "dog", "box": [40, 60, 300, 280]}], "absent": ["cat", "umbrella"]}
    # From a picture and 1 or 100, to a body. None is a GET.
    bodies: dict[str, Callable[[str, int], dict[str, Any] | None]] = {
        "/ask": lambda uri, n: {"image": uri, "question": [next(questions) for _ in range(n)]},
        "/examine": lambda uri, n: {"image": uri, "question": _QUESTION},
        "/augment": lambda uri, n: {"image": uri, "captions": [next(captions) for _ in range(n)], **labels},
        "/v1/chat/completions": lambda uri, n: _chat(uri),
        "/rewrite": lambda uri, n: {"sentence": " ".join(next(captions) for _ in range(min(n, 10)))[:1000]},
        **dict.fromkeys(["/info", "/v1/models", "/", "/docs"], lambda uri, n: None),
    }
    command = [sys.executable, "-m", "semlens", "serve", "--model", "yes.py:answer", "--port", "0"]
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            client = httpx2.Client(base_url=re.findall(r"http://\S+/", server.stderr.readline())[0], timeout=60)
            client.get("/info").raise_for_status()
            yield f"| `serve`, until it answers | {1000 * (time.perf_counter() - began):,.0f} | |"
            uris = {n: [_uri(own, n > 1) for own in photos] for n in (1, 100)}
            for path, body in bodies.items():
                cells = [_median(client, path, [body(uri, n) for uri in own]) for n, own in uris.items()]
                yield f"| `{path}` | {cells[0]} | {cells[1] if body('', 0) else ''} |"
        finally:
            server.terminate()


def _median(client: httpx2.Client, path: str, bodies: list[dict[str, Any] | None]) -> str:
    replies = [client.request("POST" if own else "GET", path, json=own).raise_for_status() for own in bodies]
    return f"{1000 * statistics.median(own.elapsed.total_seconds() for own in replies):,.1f}"
