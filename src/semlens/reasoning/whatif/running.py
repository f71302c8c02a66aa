"""`whatif`: from a scene or a picture, and a text or a program, to an answer and its steps."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from PIL.Image import Image

from semlens.core import InputError, Scene
from semlens.formats.batches import batch_records
from semlens.formats.cells import as_file_name
from semlens.formats.folder import is_image
from semlens.formats.images import Picture, as_picture
from semlens.formats.locating import holds, usual_folders
from semlens.formats.scenes import Scenes, chosen, read_scenes
from semlens.formats.text import read_text
from semlens.reasoning.whatif.answering import answered, steps_of
from semlens.reasoning.whatif.english import programs
from semlens.reasoning.whatif.program import Program, read_program
from semlens.reasoning.whatif.seeing import Seer
from semlens.reasoning.whatif.world import World, block_world, world_of
from semlens.runtime.files import check_own, picture_kind, write_file

type Source = Picture | Scene | Mapping[str, Any]
type Text = str | Sequence[Mapping[str, Any]]
type _Item = tuple[str, object, Source | None, str | None, Text]
MARK = "semlens whatif"
_EXAMPLE = '{"scene": ..., "text": ...}'


class _Setting(NamedTuple):
    world: World
    picture: Picture | None = None


class _Stage:
    """Keeps the last files and pictures that it read, since a batch asks several things of each."""

    def __init__(self, detector: str | None, device: str) -> None:
        self._seer = Seer(detector, device)
        self._file, self._stored = lru_cache(4)(self._read), lru_cache(256)(self._of_path)

    def __call__(self, source: Source, image: str | None) -> _Setting:
        if isinstance(source, Scene):
            return _Setting(world_of(source))
        if isinstance(source, Image):
            return _Setting(self._seer(as_picture(source)), source)
        if not isinstance(source, str | os.PathLike):
            scenes = read_scenes(json.dumps(source, default=_listed), "The scene")
            return _Setting(_world(scenes, chosen(scenes, image, "The scene")))
        return self._stored(Path(source), image)

    def _of_path(self, path: Path, image: str | None) -> _Setting:
        if is_image(path):
            return _Setting(self._seer(as_picture(path)), path)
        scenes = self._file(path)
        name = chosen(scenes, image, path)
        near = [image or "", *(str(folder / name) for folder in usual_folders(path))]
        return _Setting(_world(scenes, name), next((own for own in near if holds(Path(), own)), None))

    def _read(self, path: Path) -> Scenes:
        return read_scenes(read_text(path), path)


def whatif(
    scene: Source,
    text: Text,
    *,
    image: str | int | None = None,
    draw: str | os.PathLike[str] | None = None,
    detector: str | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """The `answer` to a question after some actions, its `steps`, and the things `before` and `after`.

    `scene` is a picture, a scene file or its decoded JSON, or a `Scene`; `image` names one scene in a file of many.
    `text` is English, or a CLEVR program. `draw` is a file for the scene before and after. Raises `InputError` where
    the answer would be a guess.
    """
    if draw:
        kind = picture_kind(Path(draw))
        check_own(Path(draw), MARK)
    world, picture = _Stage(detector, device)(scene, None if image is None else str(image))
    result, after = _result(_programs(text, world), world)
    if draw:
        from semlens.reasoning.whatif.drawing import drawn

        photo = None if picture is None or world.blocks else as_picture(picture)
        title = text if isinstance(text, str) else ""
        write_file(Path(draw), drawn(world, after, photo, title, result, kind, MARK))
    return result


def whatif_batch(
    path: str | os.PathLike[str], *, detector: str | None = None, device: str = "auto"
) -> Iterator[dict[str, Any]]:
    """A result for each line. One that has no answer has an `error`, and one with no scene is only parsed."""
    stage = _Stage(detector, device)
    items = [_item(*record, Path(path).parent) for record in batch_records(Path(path), _EXAMPLE)]
    for place, key, source, image, text in items:
        found: list[Program] = []
        try:
            world = World(()) if source is None else stage(source, image).world
            found = _programs(text, world)
            result = {"answer": None, "steps": steps_of(found[0])} if source is None else _result(found, world)[0]
        except InputError as error:
            result = {"answer": None, "steps": steps_of(found[0]) if found else [], "error": f"{place}: {error}"}
        yield {"id": key, **result}


def _item(place: str, cells: dict[str, Any], folder: Path) -> _Item:
    def first(pattern: str) -> Any:
        return next((value for name, value in cells.items() if re.fullmatch(pattern, name)), None)

    actions = first("actions?(?:text)?") or []
    said = [*(actions if isinstance(actions, list) else [actions]), cells.get("text") or cells.get("question") or ""]
    if not all(isinstance(own, str) for own in said) or not (any(said) or cells.get("program")):
        raise InputError(f"{place} has no text. Write each record as {_EXAMPLE}.")
    if actions and not said[-1] and cells.get("program"):
        raise InputError(f"{place} has an action in English and a program. Give all of it in one form.")
    scene, image = first("scene(?:path|file)?"), first("image(?:path|file|filename)?")
    source = image if scene is None else scene
    image = first("image(?:id|index)") if image is None else image
    if not isinstance(source, str | dict | None) or not isinstance(image, str | int | None) or source in ("", {}):
        raise InputError(f"{place}: give the scene or the image as the path of its file.")
    source = folder / as_file_name(source, "") if isinstance(source, str) else source
    text = "\n".join(said) if any(said) else cells["program"]
    return place, cells.get("id"), source, None if image is None else str(image), text


def _listed(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"A scene cannot be, or hold, a {type(value).__name__}. Give a path, a PIL image or JSON.")
    return value.tolist()


def _world(scenes: Scenes, name: str) -> World:
    return world_of(scene) if isinstance(scene := scenes[name], Scene) else block_world(scene)


def _programs(text: Text, world: World) -> list[Program]:
    if not isinstance(text, str):
        return [read_program(text)]
    if not text.lstrip().startswith("["):
        return programs(text, world)
    try:
        return [read_program(json.loads(text))]
    except (ValueError, RecursionError) as error:
        raise InputError(f"The program is not valid JSON: {error}. Correct it.") from error


def _result(found: list[Program], world: World) -> tuple[dict[str, Any], World]:
    answer, steps, after = answered(found, world)
    states = {name: list(map(own.record, own.things)) for name, own in (("before", world), ("after", after))}
    return {"answer": answer, "steps": steps, **states}, after
