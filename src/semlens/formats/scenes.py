"""Scenes without their images: CLEVR's, GQA's or COCO's, one alone or a file of many."""

import re
from pathlib import Path

import msgspec

from semlens.core import InputError, Scene
from semlens.formats.clevr import Block, read_blocks
from semlens.formats.coco import read_coco
from semlens.formats.gqa import read_gqa
from semlens.formats.text import json_fault

type Scenes = dict[str, Scene] | dict[str, list[Block]]
_NUMBER = re.compile(r"[0-9]{1,18}")
_CLEVR = re.compile(r'"objects"\s*:\s*\[')


def read_scenes(text: str, place: object) -> Scenes:
    """By the names of their images."""
    scenes: Scenes
    try:
        if _CLEVR.search(text):
            scenes = read_blocks(text)
        elif "annotations" in (top := msgspec.json.decode(text, type=dict[str, msgspec.Raw])):
            scenes = dict(read_coco(text))
        else:
            scenes = read_gqa(f'{{"scene": {text}}}' if "objects" in top else text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{place} is no valid CLEVR, GQA or COCO scene: {json_fault(error, text)}. Correct it."
        ) from error
    if not scenes:
        raise InputError(f"{place} holds no scene. Give a CLEVR scene, a GQA scene graph or COCO instances.")
    return scenes


def chosen(scenes: Scenes, image: str | None, place: object) -> str:
    """The name of an image's scene. Its folder and ending do not matter, and its number will do."""
    if len(scenes) == 1 and (image is None or next(iter(scenes)) in ("0", "scene.jpg")):
        return next(iter(scenes))
    if image is None:
        raise InputError(
            f"{place} has {len(scenes):,} scenes. Name the image of one (--image), such as {next(iter(scenes))}."
        )
    stem = Path(image).stem
    if name := next((own for own in (image, Path(image).name, f"{stem}.jpg", f"{stem}.png") if own in scenes), None):
        return name
    numbered = (
        [own for own in scenes if re.search(rf"(?<![0-9])0*{int(image)}\.\w+$", own)]
        if _NUMBER.fullmatch(image)
        else []
    )
    if len(numbered) == 1:
        return numbered[0]
    raise InputError(f"{place} has no scene of {image!r:.80}. Its names are like {next(iter(scenes))}.")
