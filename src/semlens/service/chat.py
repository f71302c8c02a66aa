"""The OpenAI-compatible endpoints, which put repair in front of the model."""

import json
import math
import time
import uuid
from functools import partial
from typing import Any, Literal, NamedTuple

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from semlens.core import Atom, yes_or_no
from semlens.formats import Photo
from semlens.models import OpenQuestion
from semlens.models.replies import spoken
from semlens.service.asking import Part
from semlens.service.chat_request import ANY_MODEL, ChatRequest, read_request
from semlens.service.errors import Refusal
from semlens.service.remembering import Remembering
from semlens.service.workshop import Shared, Workshop

router = APIRouter(prefix="/v1")

_NO_ANSWER = "I cannot tell."
# OpenAI's stand-in for the logarithm of 0, which JSON lacks.
_NEVER = -9999.0
_STARTED = int(time.time())


class Token(BaseModel):
    token: str
    logprob: float
    bytes: list[int]


class ChosenToken(Token):
    top_logprobs: list[Token]


class Logprobs(BaseModel):
    content: list[ChosenToken]


class Reply(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(BaseModel):
    index: int = 0
    message: Reply
    logprobs: Logprobs | None
    finish_reason: Literal["stop", "length"]


class Repair(BaseModel):
    """How the reply came about."""

    question: str = Field(description="The question as it was read, without instructions.")
    repaired: bool = Field(description="Whether the reply was worked out from parts. If not, it is the model's own.")
    parts: list[Part]


class ChatCompletion(BaseModel):
    id: str = Field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    object: Literal["chat.completion"] = "chat.completion"
    created: int = Field(default_factory=lambda: int(time.time()))
    model: str
    choices: list[Choice]
    semlens: Repair


class ServedModel(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "semlens"


class ServedModels(BaseModel):
    object: Literal["list"] = "list"
    data: list[ServedModel]


class _Said(NamedTuple):
    words: str
    probability: float | None
    repair: Repair


@router.get("/models")
async def models(workshop: Shared) -> ServedModels:
    """The server's one model, or none."""
    return ServedModels(data=[ServedModel(id=name, created=_STARTED) for name in [workshop.model_name] if name])


@router.get("/models/{name:path}")
async def model(name: str, workshop: Shared) -> ServedModel:
    """The server's model, if that is its name."""
    return ServedModel(id=_own_name(name, workshop), created=_STARTED)


@router.post(
    "/chat/completions", response_model=ChatCompletion, responses={200: {"content": {"text/event-stream": {}}}}
)
async def chat_completions(body: ChatRequest, request: Request, workshop: Shared) -> ChatCompletion | Response:
    """Answer one question about one image, in agreement with the other answers about that image."""
    name, answerer = _own_name(body.model, workshop), workshop.model()
    image, question = read_request(body, answerer.info.system_prompt)
    said = await workshop.run(request, image, partial(_answer, answerer, question))
    completion = ChatCompletion(model=name, choices=[_choice(said, body)], semlens=said.repair)
    return Response(_events(completion), media_type="text/event-stream") if body.stream else completion


def _own_name(name: str, workshop: Workshop) -> str:
    workshop.model()
    if name not in (own := str(workshop.model_name), ANY_MODEL):
        raise Refusal(404, "model_not_found", f"The only model here is {own}. Name it, or {ANY_MODEL}.", "model")
    return own


def _answer(model: Remembering, question: str | OpenQuestion, photo: Photo) -> _Said:
    view = model.repaired(photo.picture)
    if isinstance(question, OpenQuestion):
        words = spoken(view.reply([question])[0] or "")
        return _Said(words or _NO_ANSWER, None, Repair(question=str(question), repaired=False, parts=[]))
    reasoned = view.reason([question])[0]
    parts = [Part(question=q, answer=yes_or_no(a.yes), probability=a.probability) for q, a in reasoned.parts.items()]
    repair = Repair(question=question, repaired=not isinstance(reasoned.formula, Atom), parts=parts)
    return _Said((yes_or_no(reasoned.answer.yes) or _NO_ANSWER).capitalize(), reasoned.answer.probability, repair)


def _choice(said: _Said, body: ChatRequest) -> Choice:
    text = said.words
    for stop in filter(None, [body.stop] if isinstance(body.stop, str) else body.stop or []):
        text = text.partition(stop)[0]
    words = text.split(" ")
    kept = words[: body.max_completion_tokens or body.max_tokens]
    logprobs = None
    if body.logprobs and said.probability is not None:
        tokens = [_token("Yes", said.probability), _token("No", 1 - said.probability)]
        tokens.sort(key=lambda token: token.token != said.words)
        logprobs = Logprobs(content=[ChosenToken(**dict(tokens[0]), top_logprobs=tokens[: body.top_logprobs or 0])])
    reply = Reply(content=" ".join(kept))
    return Choice(message=reply, logprobs=logprobs, finish_reason="stop" if kept == words else "length")


def _token(word: str, probability: float) -> Token:
    return Token(token=word, logprob=math.log(probability) if probability > 0 else _NEVER, bytes=list(word.encode()))


def _events(completion: ChatCompletion) -> str:
    """The stream starts once the reply is whole, so a failure still has its own status."""
    head: dict[str, Any] = completion.model_dump() | {"object": "chat.completion.chunk"}
    choice, repair = head.pop("choices")[0], head.pop("semlens")
    blank: dict[str, Any] = {"index": 0, "delta": {}, "logprobs": None, "finish_reason": None}
    chunks = [
        head | {"choices": [blank | {"delta": {"role": "assistant", "content": ""}}]},
        head
        | {"choices": [blank | {"delta": {"content": choice["message"]["content"]}, "logprobs": choice["logprobs"]}]},
        head | {"choices": [blank | {"finish_reason": choice["finish_reason"]}], "semlens": repair},
    ]
    return "".join(f"data: {data}\n\n" for data in (*map(json.dumps, chunks), "[DONE]"))
