"""Reading a chat request as one question about one image. What cannot be honoured is refused."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from semlens.formats import Question
from semlens.formats.listed_options import with_listed_options
from semlens.language import is_yes_no
from semlens.models import OpenQuestion
from semlens.service.errors import Refusal
from semlens.service.fields import EXAMPLE_IMAGE, ImageData, example
from semlens.service.limits import MAX_TEXT, MAX_TEXTS

ANY_MODEL = "semlens"

_Words = Annotated[str, StringConstraints(max_length=2 * MAX_TEXT)]
# These do not change a reply that is the likeliest one, and a few words long.
_WITHOUT_EFFECT = frozenset([
    "temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty", "user", "metadata", "store",
    "stream_options", "service_tier", "parallel_tool_calls", "prompt_cache_key", "safety_identifier",
])  # fmt: skip
_USUAL = [("n", 1), ("tool_choice", "none"), ("response_format", {"type": "text"}), ("modalities", ["text"])]
# An instruction made of these words alone asks for a short answer, as every answer here is.
_FORMAT_WORDS = (
    "please|answer|reply|respond|the|this|following|question|with|using|in|by|only|just|either|a|an|one|single|simple"
    "|short|word|phrase|number|yes|no|or|briefly|concisely|directly|letter|option's|option|correct|from|given|choices"
)
_OPENING = r"\(?(?:please,? )?(?:only |just )?(?:answer|reply|respond|yes ?(?:or|/) ?no)\b"
_FORMAT = rf"{_OPENING}(?:[ ,/'\"-]+(?:{_FORMAT_WORDS})\b)*['\".!?):]*"
# It opens the text, or closes it after a stop. A template may also add its own to a question that has no stop.
_INSTRUCTION = re.compile(
    rf"^{_FORMAT}(?:(?<=[.:!])\s+|\s*\n|$)|(?<=[?.!\n]) *{_FORMAT}$|(?-i:, a| A)nswer yes or no\.?$", re.I
)
_OTHER_INSTRUCTION = re.compile(rf"(?:^|[?.!\n] *){_OPENING}", re.I)
_NO_INSTRUCTION = re.compile(r"(?:you are a helpful(?: ai)? assistant\.?)?", re.I)


class ImageUrl(BaseModel):
    url: ImageData


class TextPart(BaseModel):
    type: Literal["text"]
    text: _Words


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageUrl


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: (
        _Words
        | Annotated[list[Annotated[TextPart | ImagePart, Field(discriminator="type")]], Field(max_length=16)]
        | None
    ) = None

    @property
    def parts(self) -> list[TextPart | ImagePart]:
        return self.content if isinstance(self.content, list) else [TextPart(type="text", text=self.content or "")]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, TextPart)).strip()


_EXAMPLE_PARTS = [
    {"type": "image_url", "image_url": {"url": EXAMPLE_IMAGE}},
    {"type": "text", "text": "Is there a dog and no cat? Answer yes or no."},
]


class ChatRequest(BaseModel):
    """Sampling settings are accepted and have no effect. Other fields, such as `tools`, are refused."""

    model_config = ConfigDict(extra="allow") | example(
        model=ANY_MODEL, messages=[{"role": "user", "content": _EXAMPLE_PARTS}], logprobs=True, top_logprobs=2
    )

    model: _Words = Field(description=f"The server's own model, by its name or as `{ANY_MODEL}`.")
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_TEXTS, description="One turn, with one image.")
    stream: bool | None = None
    logprobs: bool | None = Field(None, description="Of the repaired yes or no. Other replies have none.")
    top_logprobs: int | None = Field(None, ge=0, le=20)
    max_tokens: int | None = Field(None, ge=1, lt=2**31, description="A word counts as a token.")
    max_completion_tokens: int | None = Field(None, ge=1, lt=2**31)
    stop: _Words | Annotated[list[_Words], Field(max_length=16)] | None = None


class Asked(NamedTuple):
    """A yes/no question is a string."""

    image: str
    question: str | OpenQuestion


def read_request(body: ChatRequest, system_prompt: str | None) -> Asked:
    """`system_prompt` is the one that the model was loaded with."""
    for name, value in (body.model_extra or {}).items():
        if value and name not in _WITHOUT_EFFECT and (name, value) not in _USUAL:
            raise _unsupported(name[:40], "this server cannot honour it. Leave it out.")
    if body.top_logprobs and not body.logprobs:
        raise _unsupported("top_logprobs", "it needs logprobs to be true.")
    system = [message.text for message in body.messages if message.role in ("system", "developer")]
    turns = [message for message in body.messages if message.role not in ("system", "developer")]
    if [turn.role for turn in turns] != ["user"]:
        raise _unsupported("messages", "repair answers one question, and would ignore other turns. Send one user turn.")
    for text in system:
        if text != system_prompt and not _NO_INSTRUCTION.fullmatch(_uninstructed(text)[0]):
            raise _unsupported("messages", "the system prompt is the server's. Leave it out, or see --system-prompt.")
    images = [part.image_url.url for message in body.messages for part in message.parts if isinstance(part, ImagePart)]
    if len(images) != 1:
        raise _unsupported("messages", f"there are {len(images)} images. Send exactly one, as a data: URI.")
    return Asked(images[0], _question(turns[0].text))


def _question(typed: str) -> str | OpenQuestion:
    if len(typed) > 2 * MAX_TEXT:
        raise _unsupported("messages", f"the text has over {2 * MAX_TEXT:,} characters. Shorten it.")
    text, instructions = _uninstructed(typed.removeprefix("<image>").removesuffix("<image>").strip())
    if not text:
        raise _unsupported("messages", "there is no question. Add one as text.")
    question = with_listed_options(Question(text))
    if _OTHER_INSTRUCTION.search(text):
        raise _unsupported(
            "messages", 'replies are yes, no, a letter or a few words. Keep to an instruction like "Answer yes or no."'
        )
    polar = not question.options and (re.search(r"\byes\b", instructions, re.I) or is_yes_no(text))
    return text if polar else OpenQuestion(question.text, question.options)


def _uninstructed(text: str) -> tuple[str, str]:
    """The text, and apart from it the instructions on the answer's form that open or close it."""
    instructions = ""
    while match := _INSTRUCTION.search(text):
        text, instructions = (text[: match.start()] + text[match.end() :]).strip(), f"{instructions} {match[0]}"
    return text, instructions


def _unsupported(param: str, message: str) -> Refusal:
    return Refusal(400, "unsupported_value", f"{param}: {message}", param)
