"""The options that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON.")]
ModelName = Annotated[
    str, Option(metavar="M", help="A name on Hugging Face or on --base-url, a folder, or file.py:function.")
]
Images = Annotated[Path | None, Option(metavar="DIR", help="Where the images of a file are.")]
Annotations = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Objects or captions of the same images. May be repeated.")
]
Limit = Annotated[int | None, Option(metavar="N", help="Take only the first N images.")]
Probes = Annotated[
    str | None,
    Option(
        metavar="A,B",
        help="The kinds of probe: logic, options, questions, mutations, rewrites, captions, geometry, mirror, whatif, "
        "modality, or all.",
    ),
]
Vocabulary = Annotated[
    str | None, Option(metavar="FILE|A,B", help="The things to ask about: a file of one a line, or a list.")
]
Wording = Annotated[str, Option(metavar="clear|paper", help='"Is it true that there is no dog?" or "Is there no dog?"')]
Seed = Annotated[int, Option(metavar="N", help="Seeds the choice of questions.")]
Detector = Annotated[
    str | None, Option(metavar="M", help="A detector or segmenter, to label the objects in bare images.")
]
Depth = Annotated[str | None, Option(metavar="M|DIR", help="A depth model, or a folder of depth maps.")]
Inpainter = Annotated[str | None, Option(metavar="FILE", help="A learned inpainter, as ONNX.")]
Ensemble = Annotated[
    bool, Option("--ensemble", help="Also ask each yes/no question in its rewrites, and mix the answers.")
]
Knowledge = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Triples, or a store of them, to add to the shipped ones. May be repeated."),
]
Encoder = Annotated[str | None, Option(metavar="M", help="The image-text encoder. By default LAION's CLIP ViT-B/32.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change one of its settings. May be repeated.")
]
Top = Annotated[int, Option(metavar="N", help="How many to give.")]
Workers = Annotated[int, Option(metavar="N", help="The number of processes that share the images.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run the workers on Ray: local, auto or an address.")]
WorkerGpus = Annotated[float, Option(metavar="N", help="The GPUs that each worker gets for itself.")]

# Name, type, metavar and help. The defaults are those of `ModelOptions`, which an option left out does not override.
_MODEL_OPTIONS = (
    ("image_size", int, "N", "The longest edge. 512 gives SmolVLM one tile instead of 13."),
    ("prompt_template", str, "TEXT", "The prompt of a yes/no question, with {question} where that goes."),
    ("open_template", str, "TEXT", "The same for an open question."),
    ("system_prompt", str, "TEXT", "A system prompt."),
    ("revision", str, "REV", "A branch or commit of the model, or a function's or server's version."),
    ("device", str, "NAME", "auto, cpu, cuda, cuda:N or mps."),
    ("dtype", str, "NAME", "auto, float32, bfloat16 or float16."),
    ("read", str, "HOW", "Read yes and no from: auto, logits or generated."),
    ("max_new_tokens", int, "N", "The longest generated answer, thought included."),
    ("sharing", str, "HOW", "How questions share an image: auto, tree, prefix or none."),
)
_SERVER_OPTIONS = (
    ("base_url", str, "URL", "An OpenAI-compatible server, such as http://127.0.0.1:8000/v1."),
    ("api_key_env", str, "NAME", "The environment variable with the server's key, if not SEMLENS_API_KEY."),
    ("concurrency", int, "N", "The most requests that are open at once."),
    ("timeout", float, "SECONDS", "How long to wait for one answer from the server."),
    ("retries", int, "N", "How often to send a failed request again."),
)


def changes(given: list[str] | None) -> dict[str, str]:
    pairs = (own.partition("=") for own in given or ())
    return {name.strip().replace("-", "_"): value.strip() for name, _, value in pairs}


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `load_model`. It receives those that were typed in its `**model_options`."""
    return _with_options(command, (*_MODEL_OPTIONS, *_SERVER_OPTIONS))


def with_local_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """The same, less those for a model on a server."""
    return _with_options(command, _MODEL_OPTIONS)


def _with_options(command: Callable[..., None], options: Sequence[tuple[str, Any, str, str]]) -> Callable[..., None]:
    signature = inspect.signature(command)
    added = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None,
            annotation=Annotated[kind | None, Option(metavar=metavar, help=text)],
        )
        for name, kind, metavar, text in options
    ]  # fmt: skip
    own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]

    def run(**values: Any) -> None:
        command(**{name: value for name, value in values.items() if value is not None or name in signature.parameters})

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run
