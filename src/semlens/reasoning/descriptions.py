"""`describe`: a picture goes to a `Describer`, and a video, or anything with commonsense, to a `Storyteller`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from semlens.core import ImageError, InputError
from semlens.formats.batches import Told
from semlens.formats.images import Picture
from semlens.formats.video import is_video
from semlens.models import Model
from semlens.reasoning.commonsense.running import Storyteller
from semlens.reasoning.describing.running import Describer, described

type PathLike = str | os.PathLike[str]
_OF_GRAPHS, _OF_STORIES = ("method", "detector", "encoder", "draw", "graphml"), ("commonsense", "writer", "checkpoint")


def describe(
    image: Picture | None,
    model: Model | None = None,
    *,
    caption: str | None = None,
    question: str | None = None,
    draw: PathLike | None = None,
    graphml: PathLike | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The `caption` and `triples` of a picture or a video file.

    A picture also gets its `scene`, `entities`, `events` and `revisions`. `draw` and `graphml` are files to write,
    and `settings` are `method`, `detector`, `encoder`, `knowledge` and the options of `load_model`. For many
    pictures, make one `Describer`.

    With `commonsense=True`, or a `caption` to complete, the result has an `intention`, an `effect`, an `attribute` and
    a `story`. A `question` adds its `answer`. `settings` are then those of a `Storyteller`, which serves for many.
    """
    given = _given(settings | {"draw": draw, "graphml": graphml})
    if _is_story(image, caption, question, given):
        _check_fit(given, stories=True, graphs=False)
        return _storyteller(model, given, caption is not None)(image, caption, question)
    _check_fit(given, stories=False, graphs=True)
    assert image is not None
    files = (Path(own) if own else None for own in (draw, graphml))
    return described(image, lambda: Describer(model, **_given(settings)), *files)


def describe_each(items: Sequence[Told], model: Model | None = None, **settings: Any) -> Iterator[dict[str, Any]]:
    """A result for each item. One whose file is damaged has an `error`."""
    given = _given(settings)
    stories = [_is_story(*item[1:], given) for item in items]
    _check_fit(given, any(stories), not all(stories))
    completing = any(item.caption for item in items)
    describer = cache(lambda: Describer(model, **_without(given, "frames")))
    # Beside pictures' graphs, a video only gets a caption, and the knowledge is not ATOMIC's.
    told = _without(given, *_OF_GRAPHS, *["knowledge"] * (not all(stories)))
    storyteller = cache(lambda: _storyteller(model, told, completing))
    for (name, path, caption, question), story in zip(items, stories, strict=True):
        try:
            yield {"image": name, **(storyteller()(path, caption, question) if story else describer()(path or ""))}
        except ImageError as error:
            yield {"image": name, "caption": None, "triples": [], "error": str(error)}


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None and value is not False}


def _without(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}


def _is_story(image: Picture | None, caption: str | None, question: str | None, given: Mapping[str, Any]) -> bool:
    moving = isinstance(image, str | os.PathLike) and is_video(Path(image))
    return moving or image is None or (caption, question) != (None, None) or not given.keys().isdisjoint(_OF_STORIES)


def _storyteller(model: Model | None, given: Mapping[str, Any], completing: bool) -> Storyteller:
    wanted = completing or not given.keys().isdisjoint(_OF_STORIES)
    return Storyteller(model, **{**given, "commonsense": wanted})


def _check_fit(given: Mapping[str, Any], stories: bool, graphs: bool) -> None:
    if not graphs and (name := next((own for own in _OF_GRAPHS if own in given), None)):
        raise InputError(f"--{name} serves the graph of a picture, not a video or commonsense. Leave it out.")
    if not stories and "frames" in given:
        raise InputError("--frames serves a video. Leave it out.")
