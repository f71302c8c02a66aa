"""Requests to an OpenAI-compatible server: what is sent, which failures are tried again, and when."""

import json
import logging
import random
import re
import time
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from threading import Event
from typing import Any

from semlens.core import ModelError
from semlens.models.completions import Completion, dig, read_completion
from semlens.models.endpoint import Endpoint
from semlens.models.in_flight import is_worker

FIRST_WAIT = 1.0
_LONGEST_BACKOFF = 30
_LONGEST_RETRY_AFTER = 600
_CONNECT_SECONDS = 10
# The client also sends whatever OPENAI_CUSTOM_HEADERS, OPENAI_ORG_ID and OPENAI_PROJECT_ID hold, to any host.
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_OPENAI_HEADERS = {"openai-organization", "openai-project"}
# These log whole URLs and the headers of responses.
_HTTP_LOGGERS = ("httpx", "httpx2", "httpcore.http11", "httpcore2.http11")

_log = logging.getLogger(__name__)


class Failure(Exception):
    """A request that brought no completion. It holds no secret. `status` is None where nothing came back."""

    def __init__(
        self, said: str, status: int | None = None, retry_after: float | None = None, connected: bool = True
    ) -> None:
        self._too_long = (retry_after or 0) > _LONGEST_RETRY_AFTER
        said += f"; it asks for a wait of {retry_after:.0f} s" if self._too_long else ""
        super().__init__(said if status is None else f"HTTP {status}: {said}")
        self.status, self.retry_after, self.connected = status, retry_after, connected

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, str(self), re.I))

    @property
    def is_refusal(self) -> bool:
        """Whether the server objects to what the request holds."""
        return self.status in (400, 413, 415, 422)

    @property
    def is_about_images(self) -> bool:
        return self.mentions(r"image|multi-?modal|\bvision (?:is|input)")

    def may_pass(self, at_load: bool) -> bool:
        """Whether the same request may yet succeed. At load, a wrong address or model is the likelier cause."""
        if self._too_long:
            return False
        if self.status is None:
            return self.connected or not at_load
        if self.status == 200:
            return not at_load
        if self.status >= 500:
            return not (at_load and self.status in (500, 501) and (self.is_about_images or self.mentions("logprob")))
        return self.status in (408, 409, 429) and not self.mentions("insufficient_quota")


class Connection:
    def __init__(self, endpoint: Endpoint, timeout: float, retries: int) -> None:
        import openai

        self.endpoint, self._timeout, self._retries = endpoint, timeout, retries
        self._paused_until = 0.0
        for name in _HTTP_LOGGERS:
            logging.getLogger(name).addFilter(_is_foreign)
        try:
            self._client = openai.OpenAI(
                base_url=endpoint.url,
                default_query=endpoint.query,
                api_key="replaced in each request",
                max_retries=0,
                timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False,
                    trust_env=not endpoint.is_loopback,
                    event_hooks={"request": [partial(_set_headers, endpoint)]},
                ),
            )
            return
        except Exception as error:  # The HTTP library has its own errors for hosts, proxies and certificates.
            kind = type(error).__name__
        raise ModelError(f"Cannot prepare requests to {endpoint.url} ({kind}). Check it, and any proxy variables.")

    def complete(self, request: dict[str, Any], stop: Event, at_load: bool = False) -> Completion:
        """Send `request` until it is answered, or raise the last `Failure`. `stop` cuts any wait short."""
        started, failures, wait, announced = time.monotonic(), 0, 0.0, False
        outcome: Completion | Failure = Failure("not sent")
        while not stop.wait(max(wait, self._paused_until - time.monotonic())):
            if isinstance(outcome := self._send(request), Completion):
                return outcome
            loading = at_load and outcome.status == 503 and outcome.mentions("loading")
            if loading and time.monotonic() - started < self._timeout:
                if not announced:
                    _log.warning("Waiting up to %g s for %s to load its model.", self._timeout, self.endpoint.url)
                wait, announced = max(FIRST_WAIT, min(outcome.retry_after or 0, _LONGEST_BACKOFF)), True
                continue
            if failures == self._retries or not outcome.may_pass(at_load):
                break
            if outcome.retry_after is None:
                wait = min(FIRST_WAIT * 2 ** min(failures, 20), _LONGEST_BACKOFF) * random.uniform(1, 1.25)
            else:
                # The server's word holds for the other requests too.
                wait, self._paused_until = 0, max(self._paused_until, time.monotonic() + outcome.retry_after)
            failures += 1
        assert isinstance(outcome, Failure)
        raise outcome

    def model_names(self) -> list[str]:
        """The models that the server lists, if it does."""
        import openai

        try:
            listed = dig(_decoded(self._client.get("models", cast_to=bytes, options={"timeout": 5})), "data")
        except openai.OpenAIError:
            return []
        return [self.endpoint.quoted(str(dig(model, "id"))) for model in listed] if isinstance(listed, list) else []

    def _send(self, request: dict[str, Any]) -> Completion | Failure:
        """A failure is returned, not raised, so that the client's exception and its secrets are not chained to it."""
        import openai

        try:
            body = _decoded(self._client.post("chat/completions", cast_to=bytes, body=request))
        except openai.APIStatusError as error:
            response = error.response
            said = self._complaint(_decoded(response.content)) or "no reason given"
            failure = Failure(said, response.status_code, _seconds(response.headers.get("retry-after", "")))
            # OpenAI's answer when a hidden thought uses up the tokens.
            return Completion(cut=True) if failure.mentions("output limit was reached") else failure
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            connected = not type(cause).__name__.startswith(("Connect", "Proxy"))
            if connected and isinstance(error, openai.APITimeoutError):
                return Failure(f"no answer within the --timeout of {self._timeout:g} s")
            return Failure(self.endpoint.quoted(str(cause) or type(cause).__name__), connected=connected)
        completion = read_completion(body, self.endpoint.redact)
        return completion or Failure(f"not a chat completion: {self._complaint(body):.100}", 200)

    def _complaint(self, body: Any) -> str:
        places = (dig(body, "error", "message"), dig(body, "error"), dig(body, "message"), dig(body, "detail"), body)
        said = str(next(filter(None, places), ""))
        details = (dig(body, "error", name) for name in ("code", "param"))
        named = [detail for detail in details if isinstance(detail, str) and detail not in said]
        return self.endpoint.quoted("".join(f"[{detail}] " for detail in named) + said)


def _set_headers(endpoint: Endpoint, request: Any) -> None:
    for name in set(request.headers) - _HEADERS - (_OPENAI_HEADERS if endpoint.is_openai else set()):
        del request.headers[name]
    if endpoint.authorization:
        request.headers["authorization"] = endpoint.authorization


def _is_foreign(_: logging.LogRecord) -> bool:
    return not is_worker()


def _decoded(data: bytes) -> Any:
    text = data.decode(errors="replace")
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text


def _seconds(retry_after: str) -> float | None:
    """Retry-After is a number of seconds, or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(0, mktime_tz(date) - time.time()) if (date := parsedate_tz(retry_after)) else None
    except ValueError, OverflowError:
        return None
