"""Reading the body of a chat completion, in the dialects that servers have."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from semlens.models.options import MIN_MASS
from semlens.models.protocol import Answer


@dataclass(frozen=True, slots=True)
class Completion:
    """`text` has any thought inline. `cut` is true at the token limit. `top` has the likeliest first tokens.

    `refusal` is what came in place of a reply, and is never read as one.
    """

    text: str = ""
    cut: bool = False
    top: tuple[tuple[str, float], ...] = ()
    refusal: str | None = None
    from_llama_cpp: bool = False

    def from_logprobs(self) -> Answer:
        yes, no = (sum(p for token, p in self.top if token.strip().lstrip("▁Ġ").lower() == w) for w in ("yes", "no"))
        if (mass := min(yes + no, 1.0)) < MIN_MASS:
            return Answer(None, mass, max(self.top, key=lambda entry: entry[1])[0])
        # An unlisted word has no more than the last listed token, nor than what is left over. Take the middle.
        listed = [p for _, p in self.top]
        unlisted = max(0, min(*listed, 1 - sum(listed))) / 2
        yes, no = yes or unlisted, no or unlisted
        return Answer(yes / (yes + no), mass)


def dig(value: Any, *path: str | int) -> Any:
    """What decoded JSON has at `path`, or None."""
    for step in path:
        try:
            value = None if isinstance(value, str) else value[step]
        except LookupError, TypeError:
            return None
    return value


def read_completion(body: Any, redact: Callable[[str], str]) -> Completion | None:
    """None if `body` is no chat completion."""
    choice = dig(body, "choices", 0)
    message, finish = dig(choice, "message"), dig(choice, "finish_reason")

    def words(value: Any) -> str:
        return redact(_text(value).encode(errors="replace").decode())

    if (refusal := words(dig(message, "refusal"))) or finish == "content_filter":
        return Completion(refusal=refusal or "stopped by the server's content filter")
    if not isinstance(message, dict) or finish == "error":
        return None
    text = words(message.get("content"))
    if thought := words(message.get("reasoning_content") or message.get("reasoning")):
        text = f"<think>{thought}</think>{text}" if text.strip() or finish != "length" else f"<think>{thought}"
    entries = dig(choice, "logprobs", "content", 0, "top_logprobs")
    top = tuple(
        (words(dig(entry, "token")), math.exp(max(-1000, min(logprob, 0))))
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(logprob := dig(entry, "logprob"), int | float)
    )
    return Completion(text, finish == "length", top, from_llama_cpp=dig(body, "timings", "prompt_n") is not None)


def _text(content: Any) -> str:
    """Content is a string, or a list of parts."""
    parts = [dig(part, "text") for part in content] if isinstance(content, list) else [content]
    return "".join(part for part in parts if isinstance(part, str))
