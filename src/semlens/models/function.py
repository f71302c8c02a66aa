"""Any Python callable as a model: `answer(image, question)` gives a probability, a bool, words or None."""

import hashlib
import importlib
import importlib.util
import inspect
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semlens.core import ModelError, yes_or_no
from semlens.models.options import ModelOptions, fill, shrunk
from semlens.models.protocol import Answer, ModelInfo, OpenQuestion
from semlens.models.replies import read_reply

if TYPE_CHECKING:
    from PIL.Image import Image

AnswerFunction = Callable[["Image", str], Any]


class FunctionAnswerer:
    engine = "Python callable"

    def __init__(self, function: AnswerFunction, options: ModelOptions, name: str | None = None) -> None:
        self.function = function
        code = function if inspect.isroutine(function) else type(function)
        self.info = ModelInfo(
            name=name or code.__name__,
            revision=options.revision or _source_digest(code),
            pinned=options.revision is not None,
            prompt_template=options.prompt_template or "{question}",
            open_template=options.open_template,
            system_prompt=options.system_prompt,
            image_size=options.image_size,
        )

    def look(self, image: Image) -> _FunctionView:
        size = self.info.image_size
        return _FunctionView(self, image if size is None else shrunk(image, size))


@dataclass(frozen=True)
class _FunctionView:
    model: FunctionAnswerer
    image: Image

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        info = self.model.info
        prompts = [fill(info.prompt_template, question, info.system_prompt) for question in questions]
        return [self._read(self.model.function(self.image, prompt), prompt) for prompt in prompts]

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        info = self.model.info
        prompts = [
            fill((not question.free and info.open_template) or "{question}", str(question), info.system_prompt)
            for question in questions
        ]
        return [self._words(self.model.function(self.image, prompt), prompt) for prompt in prompts]

    def suggest(self, names: Sequence[str], count: int) -> None:
        return None

    def _words(self, reply: Any, prompt: str) -> str | None:
        if isinstance(reply, str) or (isinstance(reply, Integral) and not isinstance(reply, bool)):
            return str(reply)
        # This function knows only yes and no, which may yet answer "Is the pipe cracked or bent?".
        return yes_or_no(self._read(reply, prompt).yes) if " or " in prompt and "\nA. " not in prompt else None

    def _read(self, reply: Any, prompt: str) -> Answer:
        if isinstance(reply, str):
            return read_reply(reply)
        try:
            probability = math.nan if reply is None else float(reply)
        except TypeError, ValueError:
            probability = math.inf
        if math.isnan(probability):
            return Answer(None)
        if not 0 <= probability <= 1:
            raise ModelError(
                f"{self.model.info.name} returned {reply!r:.80} for {prompt!r}. "
                "Return the probability of yes (0 to 1), a bool, the model's words, or None for no answer."
            )
        return Answer(probability)


def import_function(spec: str, option: str = "--model", takes: str = "image, question") -> Callable[..., Any]:
    """Import `file.py:name` or `package.module:name`, which `option` named."""
    place, _, name = spec.rpartition(":")
    if place.endswith(".py"):
        path = Path(place)
        found = importlib.util.spec_from_file_location(f"semlens_user_{path.stem}", path)
        if not path.is_file() or found is None or found.loader is None:
            raise ModelError(f"{option} {spec}: there is no file {place}. Check the path.")
        # As when Python runs a script, the file may import its neighbours.
        sys.path.append(str(path.resolve().parent))
        module = sys.modules[found.name] = importlib.util.module_from_spec(found)
        found.loader.exec_module(module)
    else:
        try:
            module = importlib.import_module(place)
        except ModuleNotFoundError as error:
            raise ModelError(f"{option} {spec}: {error}. Install it, or give a file: model.py:{name}") from error
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise ModelError(f"{option} {spec}: {place} has no callable {name!r}. Define {name}({takes}).")
    return function


def _source_digest(code: Any) -> str:
    try:
        return hashlib.sha256(inspect.getsource(code).encode()).hexdigest()[:16]
    except OSError, TypeError:
        return "no source"
