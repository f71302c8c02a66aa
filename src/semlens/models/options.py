"""The settings of a model, as users give them, and how they apply to a question and an image."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from semlens.core import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

DTYPES = ("auto", "float32", "bfloat16", "float16")
READINGS = ("auto", "logits", "generated")
SHARING = ("auto", "tree", "prefix", "none")
MAX_IMAGE_SIZE = 8192


@dataclass(frozen=True, slots=True)
class ModelOptions:
    """How to load and prompt a model. docs/models.md describes each setting."""

    revision: str | None = None
    prompt_template: str | None = None
    system_prompt: str | None = None
    image_size: int | None = None
    device: str = "auto"
    dtype: str = "auto"
    read: str = "auto"
    max_new_tokens: int = 1024
    sharing: str = "auto"

    def __post_init__(self) -> None:
        for name, choices in (("dtype", DTYPES), ("read", READINGS), ("sharing", SHARING)):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"--{name} cannot be {value!r}. Choose from: {', '.join(choices)}.")
        if self.prompt_template is not None and "{question}" not in self.prompt_template:
            raise InputError(
                f"--prompt-template {self.prompt_template!r} has no place for the question. "
                "Write {question} where it belongs, as in '{question} Answer yes or no.'"
            )
        if self.image_size is not None and not 16 <= self.image_size <= MAX_IMAGE_SIZE:
            raise InputError(f"--image-size is {self.image_size}. Give 16 to {MAX_IMAGE_SIZE} pixels.")
        if self.max_new_tokens < 1:
            raise InputError(f"--max-new-tokens is {self.max_new_tokens}. Give 1 or more.")


def shrunk(image: Image, longest_edge: int) -> Image:
    """A copy with no edge over `longest_edge`. A smaller image is not enlarged."""
    image = image.copy()
    image.thumbnail((longest_edge, longest_edge))
    return image


def fill(template: str, question: str, system_prompt: str | None = None) -> str:
    """Put a question into a template. Other braces stay text. A system prompt becomes a first line."""
    prompt = template.replace("{question}", question)
    return f"{system_prompt}\n{prompt}" if system_prompt else prompt
