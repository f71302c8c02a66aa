"""An OpenAI-compatible server on loopback, with faults to order. Every switch may be changed while it runs.

with MockServer(toy_world.logical, die_after=30) as server:
    semlens.audit(photos, "toy", out, base_url=server.url, retries=0)
"""

import base64
import io
import json
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

DROP = "drop the connection"


@dataclass
class Response:
    """`body` is sent as JSON, unless it is bytes."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def error(status, message="Something went wrong", retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response(status, {"error": {"message": message}}, headers)


def completion(content, top=None, finish="stop", **message):
    """`top` maps the likeliest first tokens to their probabilities."""
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    if top is not None:
        listed = [{"token": token, "logprob": math.log(p) if p else -9999.0} for token, p in top.items()]
        choice["logprobs"] = {"content": [listed[0] | {"top_logprobs": listed}]}
    return Response(200, {"choices": [choice]})


@dataclass
class Request:
    """`in_flight` counts the requests that were open when this one came, itself included."""

    path: str
    headers: dict
    body: dict
    in_flight: int

    @property
    def image_bytes(self):
        return base64.b64decode(self.body["messages"][-1]["content"][0]["image_url"]["url"].partition(",")[2])

    @property
    def image(self):
        return Image.open(io.BytesIO(self.image_bytes))

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"][1]["text"]


@dataclass
class MockServer:
    """`answer(image, prompt)` gives a probability of yes, words, None, a `Response` or `DROP`.

    Its prompt comes without " Answer yes or no.", so the models of toy_world fit. A word counts as a token.
    """

    answer: Callable
    logprobs: str = "given"  # Or "ignored", "null", "rejected".
    max_top_logprobs: int = 20  # More is refused.
    refused: tuple = ()  # Request fields that get a 400.
    model: str | None = None  # The only name served; None takes any.
    key: str | None = None  # The key required. A wrong one is echoed.
    delay: float = 0  # Seconds for each answer.
    die_after: int | None = None  # Once `answered` gets here, every connection is dropped. The probe counts.
    script: list = field(default_factory=list)  # For the next requests: a `Response`, `DROP`, or None to answer.
    answered: int = 0
    requests: list = field(default_factory=list)

    def __enter__(self):
        self._lock, self._closed, self._open = threading.Lock(), threading.Event(), 0
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.mock = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def receive(self, path, headers, body):
        with self._lock:
            self._open += 1
            self.requests.append(request := Request(path, headers, body, self._open))
            response = (self.script.pop(0) if self.script else None) or self._fault(request)
            self.answered += response is None
        try:
            return response or (DROP if self._closed.wait(self.delay) else self._complete(request))
        finally:
            with self._lock:
                self._open -= 1

    def _fault(self, request):
        body, authorization = request.body, request.headers.get("authorization")
        if self.die_after is not None and self.answered >= self.die_after:
            return DROP
        if request.path.partition("?")[0] != "/v1/chat/completions":
            return error(404, "Not Found")
        if self.key and authorization != f"Bearer {self.key}":
            return error(401, f"Incorrect key: {authorization}")
        if self.model not in (None, body["model"]):
            return error(404, f"The model `{body['model']}` does not exist.")
        for name in (*self.refused, *["logprobs"] * (self.logprobs == "rejected")):
            if name in body:
                return error(400, f"Unsupported parameter: '{name}'")
        if body.get("top_logprobs", 0) > self.max_top_logprobs:
            return error(400, f"Cannot request more than {self.max_top_logprobs} logprobs.")
        return None

    def _complete(self, request):
        reply, body = self.answer(request.image, request.prompt.removesuffix(" Answer yes or no.")), request.body
        if isinstance(reply, Response) or reply == DROP:
            return reply
        if reply is None or isinstance(reply, str):
            words = ("I cannot say." if reply is None else reply).split(" ")
            top = {words[0].rstrip(".,"): 1, "the": 0}
        else:
            words, top = ["Yes" if reply > 0.5 else "No"], {"Yes": reply, "No": 1 - reply}
        limit = body.get("max_tokens") or body["max_completion_tokens"]
        top = top if body.get("logprobs") and self.logprobs == "given" else None
        response = completion(" ".join(words[:limit]), top, "length" if len(words) > limit else "stop")
        if self.logprobs == "null":
            response.body["choices"][0]["logprobs"] = None
        return response


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(self.server.mock.receive(self.path, {k.lower(): v for k, v in self.headers.items()}, body))

    def do_GET(self):
        found = self.path.partition("?")[0] == "/v1/models"
        self._send(Response(200, {"data": [{"id": self.server.mock.model or "toy"}]}) if found else error(404))

    def _send(self, response):
        if response == DROP:
            return
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response(response.status)
            for name, value in ({"Content-Type": "application/json"} | response.headers).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        """Keep test output clean."""
