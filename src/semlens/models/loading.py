"""One string, or one callable, selects a model."""

import os
import re
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.models.function import AnswerFunction, FunctionAnswerer, import_function
from semlens.models.options import ModelOptions
from semlens.models.protocol import Answerer
from semlens.models.small.stored import is_small

Model = str | os.PathLike[str] | AnswerFunction | Answerer

_FUNCTION_SPEC = re.compile(r"(.+\.py|\w[\w.]*):[^\W\d]\w*")


def load_model(model: Model, **options: Any) -> Answerer:
    """Load a model once, to use it in several audits.

    `model` is a name on Hugging Face, a folder, `"file.py:function"`, or a callable that takes a PIL image
    and a question. With `base_url`, it is a name on that OpenAI-compatible server. `options` are the fields of
    `ModelOptions`.
    """
    settings = ModelOptions(**options)
    if isinstance(model, Answerer):
        if settings != ModelOptions():
            raise InputError(f"The model is already loaded. Pass {', '.join(options)} to load_model instead.")
        return model
    if settings.base_url is not None:
        return _load_served(model, settings.base_url, settings)
    if settings.api_key_env is not None:
        raise InputError("--api-key-env is for a model on a server. Add --base-url, or leave it out.")
    if callable(model):
        return FunctionAnswerer(model, settings)
    name = os.fspath(model)
    if _FUNCTION_SPEC.fullmatch(name) and not Path(name).is_dir():
        return FunctionAnswerer(import_function(name), settings, Path(name).name)

    if is_small(name):
        from semlens.models.small.answerer import SmallAnswerer

        return SmallAnswerer(Path(name), settings)

    from semlens.models.checkpoint import Checkpoint, quiet

    with quiet():
        checkpoint = Checkpoint(name, settings)
        if checkpoint.is_blip:
            from semlens.models.blip import BlipAnswerer

            return BlipAnswerer(checkpoint)
        from semlens.models.chat import ChatAnswerer

        return ChatAnswerer(checkpoint)


def _load_served(model: Model, base_url: str, settings: ModelOptions) -> Answerer:
    # Only a file marks a function here: Ollama's names, such as llava:latest, look like module:function.
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else ""
    if not name.strip() or ".py:" in name:
        raise InputError("With --base-url, --model is the model's name on the server. A function needs no URL.")
    for option in ("device", "dtype", "sharing"):
        if getattr(settings, option) != "auto":
            raise InputError(f"--{option} has no effect with --base-url: the server decides it. Leave it out.")

    from semlens.models.served import ServedAnswerer

    return ServedAnswerer(name, base_url, settings)
