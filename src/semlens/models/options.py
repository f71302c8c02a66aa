"""The settings of a model, as users give them, and how they apply to a question and an image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from semlens.core import InputError
from semlens.models.protocol import ModelInfo, OpenQuestion

if TYPE_CHECKING:
    from PIL.Image import Image

DTYPES = ("auto", "float32", "bfloat16", "float16")
READINGS = ("auto", "logits", "generated")
SHARING = ("auto", "tree", "prefix", "none")
MAX_IMAGE_SIZE = 8192
MAX_CONCURRENCY = 256
YES_NO_TEMPLATE = "{question} Answer yes or no."
OPEN_TEMPLATE = "{question}\nAnswer with a single word or phrase."
CHOICE_TEMPLATE = "{question}\nAnswer with the letter."
# For a model that does not think first, this is room for any short answer.
SHORT_REPLY_TOKENS = 24
SENTENCE_TOKENS = 32
# With less than this on yes and no together, the model is about to say something else.
MIN_MASS = 0.1


@dataclass(frozen=True, slots=True)
class ModelOptions:
    """How to load and prompt a model. docs/models.md describes each setting."""

    revision: str | None = None
    prompt_template: str | None = None
    open_template: str | None = None
    system_prompt: str | None = None
    image_size: int | None = None
    device: str = "auto"
    dtype: str = "auto"
    read: str = "auto"
    max_new_tokens: int = 1024
    sharing: str = "auto"
    base_url: str | None = field(default=None, repr=False)  # It may hold a password.
    api_key_env: str | None = None
    concurrency: int = 4
    timeout: float = 300
    retries: int = 6

    def __post_init__(self) -> None:
        for name, choices in (("dtype", DTYPES), ("read", READINGS), ("sharing", SHARING)):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"--{name} cannot be {value!r}. Choose from: {', '.join(choices)}.")
        for name, template in (("prompt", self.prompt_template), ("open", self.open_template)):
            if template is not None and "{question}" not in template:
                raise InputError(
                    f"--{name}-template {template!r} has no place for the question. "
                    "Write {question} where it belongs, as in '{question} Answer briefly.'"
                )
        if self.image_size is not None and not 16 <= self.image_size <= MAX_IMAGE_SIZE:
            raise InputError(f"--image-size is {self.image_size}. Give 16 to {MAX_IMAGE_SIZE} pixels.")
        if self.max_new_tokens < 1:
            raise InputError(f"--max-new-tokens is {self.max_new_tokens}. Give 1 or more.")
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise InputError(f"--concurrency is {self.concurrency}. Give 1 to {MAX_CONCURRENCY}.")
        if not 0 < self.timeout <= 86400:
            raise InputError(f"--timeout is {self.timeout:g}. Give the seconds to wait for one answer, up to a day.")
        if self.retries < 0:
            raise InputError(f"--retries is {self.retries}. Give 0 or more.")


def shrunk(image: Image, longest_edge: int) -> Image:
    """A copy with no edge over `longest_edge`. A smaller image is not enlarged."""
    image = image.copy()
    image.thumbnail((longest_edge, longest_edge))
    return image


def fill(template: str, question: str, system_prompt: str | None = None) -> str:
    """Put a question into a template. Other braces stay text. A system prompt becomes a first line."""
    prompt = template.replace("{question}", question)
    return f"{system_prompt}\n{prompt}" if system_prompt else prompt


def open_prompt(question: OpenQuestion, template: str | None) -> str:
    """What a model that follows instructions is told, so that its reply is short."""
    if question.free:
        return question.text
    return fill(CHOICE_TEMPLATE if question.options else template or OPEN_TEMPLATE, str(question))


def reply_tokens(questions: Sequence[OpenQuestion], info: ModelInfo) -> int:
    return info.max_new_tokens or (SENTENCE_TOKENS if any(q.free for q in questions) else SHORT_REPLY_TOKENS)
