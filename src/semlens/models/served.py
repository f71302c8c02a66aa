"""A model behind an OpenAI-compatible server, as an answerer."""

import base64
import io
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import Any

from PIL import Image

from semlens.core import ImageError, ModelError
from semlens.models.completions import Completion
from semlens.models.connection import Connection, Failure
from semlens.models.endpoint import EXAMPLE_URL, Endpoint
from semlens.models.in_flight import run_all, run_one
from semlens.models.options import (
    SHORT_REPLY_TOKENS,
    YES_NO_TEMPLATE,
    ModelOptions,
    fill,
    open_prompt,
    reply_tokens,
    shrunk,
)
from semlens.models.protocol import Answer, ModelInfo, OpenQuestion, Unfinished
from semlens.models.replies import is_thinking, read_reply

PROBE_REQUESTS = 1
# One more for each thing that `_Dialect.after` can give up. Retries are not counted.
MAX_PROBE_REQUESTS = 5
LONGEST_EDGE = 2048
_LOSSLESS_PIXELS = 640 * 640
_TEST_QUESTION = "Is there a red square?"


@dataclass(frozen=True, slots=True)
class _Dialect:
    """The request fields that a server takes."""

    top_logprobs: int
    temperature: bool = True
    limit_field: str = "max_tokens"

    def after(self, failure: Failure) -> _Dialect | None:
        """What to try next, if the server may have objected to one of the fields."""
        if self.top_logprobs and failure.status in (400, 403, 422, 500, 501) and failure.mentions("logprob"):
            return replace(self, top_logprobs=5 if self.top_logprobs > 5 else 0)
        if not failure.is_refusal:
            return None
        if self.temperature and failure.mentions("temperature"):
            return replace(self, temperature=False)
        if self.limit_field == "max_tokens" and failure.mentions("max_(completion_)?tokens"):
            return replace(self, limit_field="max_completion_tokens")
        # Not every server says what it objects to.
        return replace(self, top_logprobs=0) if self.top_logprobs and not failure.is_about_images else None


class ServedAnswerer:
    def __init__(self, name: str, base_url: str, options: ModelOptions) -> None:
        self._options, self._name = replace(options, base_url=None), name  # The URL may hold secrets.
        self._endpoint = Endpoint(base_url, options.api_key_env, os.environ)
        self._connection = Connection(self._endpoint, options.timeout, options.retries)
        self._dialect = _Dialect(top_logprobs=0 if options.read == "generated" else 20)
        template = options.prompt_template or YES_NO_TEMPLATE
        self._test = _data_url(_test_card(), LONGEST_EDGE), fill(template, _TEST_QUESTION)
        reply = run_one(self._probe)
        self._thinks = _may_think(reply)
        # Each slot of llama.cpp encodes the image for itself, which short answers side by side do not win back.
        self.concurrency = 1 if reply.from_llama_cpp and not self._thinks else options.concurrency
        generated = not self._reads_logprobs(reply)
        self.info = ModelInfo(
            name=name,
            revision=options.revision or "unknown",
            pinned=options.revision is not None,
            served=True,
            prompt_template=template,
            open_template=options.open_template,
            system_prompt=options.system_prompt,
            image_size=options.image_size,
            read="generated" if generated else "logprobs",
            max_new_tokens=options.max_new_tokens if generated else None,
        )
        self.engine = "OpenAI-compatible server" + ("" if self._dialect.temperature else ", at its own temperature")

    def look(self, image: Image.Image) -> _ServedView:
        return _ServedView(self, _data_url(image, self.info.image_size or LONGEST_EDGE))

    def complete(self, image: str, prompt: str, tokens: int, logprobs: bool, stop: Event) -> Completion:
        """Raises `_Refused` only if the test picture still gets through: some hosts give 400 for an empty account."""
        request = self._request(image, prompt, tokens, logprobs)
        try:
            return self._connection.complete(request, stop)
        except Failure as failure:
            if not (failure.is_refusal or failure.status == 500):
                raise
            self._connection.complete(self._request(*self._test, tokens, logprobs), stop)
            if failure.is_refusal:
                raise _Refused(str(failure)) from None
        # The server has recovered, or else fails on this one request, which must not stop the run for ever.
        try:
            return self._connection.complete(request, stop)
        except Failure as failure:
            raise _Refused(str(failure)) if failure.status == 500 else failure from None

    def accepts(self, image: str, stop: Event) -> bool:
        """Whether the test question about an image gets through, so that a refusal was of the question."""
        try:
            self.complete(image, self._test[1], SHORT_REPLY_TOKENS, False, stop)
        except _Refused:
            return False
        return True

    def answer(self, reply: Completion) -> Answer:
        if self.info.read == "logprobs" and reply.top:
            return reply.from_logprobs()
        text = self.words(reply)
        return Answer(None, text=reply.refusal) if text is None else read_reply(text)

    def words(self, reply: Completion) -> str | None:
        if not reply.text.strip():
            return None
        # Some chat templates open the thought themselves, so one that is cut off has no mark at all.
        return f"<think>{reply.text}" if self._thinks and reply.cut and not _has_thought(reply.text) else reply.text

    def stopped(self, failure: Failure) -> str:
        advice = "Check the server and your quota; under load, lower --concurrency, or raise --timeout or --retries."
        if failure.status in (401, 403):
            advice = self._endpoint.key_advice
        elif failure.is_refusal:
            advice = "It now refuses the test picture too. Check your account, or lower --max-new-tokens."
        return f"{self._name} at {self._endpoint.url} stopped answering ({failure}). {advice}"

    def _request(self, image: str, prompt: str, tokens: int, logprobs: bool) -> dict[str, Any]:
        dialect, system = self._dialect, self._options.system_prompt
        # With the image first, its questions share a prefix that the server can cache.
        content = [{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": prompt}]
        opening = [{"role": "system", "content": system}] if system else []
        return (
            {"model": self._name, "messages": [*opening, {"role": "user", "content": content}]}
            | {dialect.limit_field: tokens}
            | ({"temperature": 0} if dialect.temperature else {})
            | ({"logprobs": True, "top_logprobs": dialect.top_logprobs} if logprobs and dialect.top_logprobs else {})
        )

    def _probe(self, stop: Event) -> Completion:
        """Ask the test question, giving up the fields that the server refuses."""
        while True:
            try:
                return self._connection.complete(self._request(*self._test, SHORT_REPLY_TOKENS, True), stop, True)
            except Failure as failure:
                if (dialect := self._dialect.after(failure)) is None:
                    url, advice = self._endpoint.url, self._advice(failure)
                    raise ModelError(f"Cannot use {self._name} at {url} ({failure}). {advice}") from None
                self._dialect = dialect

    def _reads_logprobs(self, reply: Completion) -> bool:
        """Logprobs, unless there are none, or the model thinks first, or answers only after other words."""
        if len(reply.top) < 2:
            if self._options.read == "logits":
                raise ModelError(f"{self._name} at {self._endpoint.url} gives no logprobs. Leave out --read logits.")
            return False
        if self._options.read != "auto":
            return self._options.read == "logits"
        if _has_thought(reply.text):
            return False
        return (reply.from_logprobs().mass or 0) > 0.5 or not (reply.cut or read_reply(reply.text).yes is not None)

    def _advice(self, failure: Failure) -> str:
        """The likeliest fix for a failure at load."""
        status = failure.status
        if status is None:
            return "Check that the server is running, and the scheme, host and port of --base-url."
        if status in (401, 403) or failure.mentions("api.?key"):
            return self._endpoint.key_advice
        if 300 <= status < 400:
            return "Redirects are not followed. Give the final address as --base-url."
        if status in (402, 429):
            return "Check your quota, or try again later."
        if 400 <= status < 500 and (names := self._connection.model_names()) and self._name not in names:
            return f"Give --model one of the server's names: {', '.join(names[:10])}{', ...' * (len(names) > 10)}"
        if status != 200 and failure.is_about_images:
            return "The model seems to be text-only. Serve a vision-language model; llama.cpp needs its --mmproj."
        if status in (200, 404, 405):
            return f"Check --model, and --base-url, which for most servers ends in /v1, as in {EXAMPLE_URL}."
        return "Check --model and the server's log."


class _Refused(Exception):
    """The server refuses one request, and works otherwise."""


class _ServedView:
    def __init__(self, owner: ServedAnswerer, image: str) -> None:
        self._owner, self._image = owner, image
        self._accepted = False

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        info = self._owner.info
        prompts = [fill(info.prompt_template, question) for question in questions]
        return self._send(prompts, info.max_new_tokens or 1, info.read == "logprobs", self._owner.answer)

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        info = self._owner.info
        prompts = [open_prompt(question, info.open_template) for question in questions]
        return self._send(prompts, reply_tokens(questions, info), False, self._owner.words)

    def suggest(self, names: Sequence[str], count: int) -> None:
        return None

    def _send[R](self, prompts: list[str], tokens: int, logprobs: bool, read: Callable[[Completion], R]) -> list[R]:
        def work(position: int, stop: Event) -> R:
            try:
                reply = self._owner.complete(self._image, prompts[position], tokens, logprobs, stop)
            except _Refused as refused:
                if not (self._accepted or self._owner.accepts(self._image, stop)):
                    raise ImageError(f"the server refused it ({refused}); a lower --image-size may help") from None
                reply = Completion(refusal=str(refused))
            self._accepted = True
            return read(reply)

        finished: dict[int, R] = {}
        run = partial(run_all, work, width=self._owner.concurrency, finished=finished)
        positions = range(len(prompts))
        # The first request goes alone, so that the others find the image in the server's cache.
        alone = 0 if self._accepted else 1
        try:
            run(positions[:alone])
            run(positions[alone:])
        except Failure as failure:
            raise Unfinished(self._owner.stopped(failure), finished) from None
        return [finished[position] for position in positions]


def _has_thought(text: str) -> bool:
    """Whether `text` opens or closes a thought."""
    return is_thinking(text) or not is_thinking(f"<think>{text}")


def _may_think(reply: Completion) -> bool:
    """Whether a reply has a thought, or runs on without having begun with an answer."""
    return _has_thought(reply.text) or (reply.cut and not re.match(r"\W*(yes|no)\b", reply.text, re.I))


def _test_card() -> Image.Image:
    image = Image.new("RGB", (224, 224), "white")
    image.paste("red", (56, 56, 168, 168))
    return image


def _data_url(image: Image.Image, longest_edge: int) -> str:
    image, file = shrunk(image, longest_edge), io.BytesIO()
    image.info = {}  # Pillow would write comments and colour profiles from here.
    kind = "png" if image.width * image.height <= _LOSSLESS_PIXELS else "jpeg"
    image.save(file, kind, quality=95, subsampling=0)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
