"""Files that describe images and ask nothing: COCO's instances and captions, GQA's scene graphs, CLEVR's scenes."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from semlens.core import InputError
from semlens.formats.clevr import read_clevr
from semlens.formats.coco import read_coco
from semlens.formats.coco_captions import read_coco_captions
from semlens.formats.dataset import Dataset, Sample
from semlens.formats.gqa import read_gqa
from semlens.formats.listing import optional
from semlens.formats.locating import holds, image_folder, usual_folders


def coco_dataset(path: Path, text: str, has_categories: bool, images: Path | None) -> Dataset:
    has_captions = '"caption"' in text
    if not has_categories and not has_captions:
        raise InputError(f"{path} is COCO with no `categories` and no `caption`. Give an instances or captions file.")
    if not has_categories or (has_captions and '"category_id"' not in text):
        captions = _read(path, "COCO captions", read_coco_captions, text)
        folder, _ = image_folder(path, images, usual_folders(path), captions)
        return Dataset("COCO captions", folder, [Sample(n, folder / n, captions=c) for n, c in captions.items()])
    scenes, captions, left_out = _read(path, "COCO", read_coco, text), {}, Counter[str]()
    if has_captions:
        with optional("captions that cannot be read", left_out):
            captions = _read(path, "COCO captions", read_coco_captions, text, may_be_empty=True)
    folder, _ = image_folder(path, images, usual_folders(path), scenes)
    samples = [Sample(name, folder / name, scene, captions=captions.get(name, ())) for name, scene in scenes.items()]
    return Dataset("COCO", folder, samples, dict(left_out))


def gqa_dataset(path: Path, text: str, images: Path | None) -> Dataset:
    scenes = _read(path, "GQA", read_gqa, text)
    folder, _ = image_folder(path, images, usual_folders(path), scenes)
    return Dataset("GQA", folder, [Sample(name, folder / name, scene) for name, scene in scenes.items()])


def clevr_dataset(path: Path, text: str, images: Path | None) -> Dataset:
    """Copies of CLEVR are often saved as JPEG, under scenes that still say PNG."""
    scenes = _read(path, "CLEVR", read_clevr, text)
    jpegs = {name: name.removesuffix(".png") + ".jpg" for name in scenes}
    split = next(iter(scenes)).removeprefix("CLEVR_").partition("_")[0]
    usual = [*usual_folders(path), path.parent / ".." / "images" / split, path.parent / "images" / split]
    folder, _ = image_folder(path, images, usual, [*jpegs, *jpegs.values()])
    names = [jpeg if not holds(folder, name) and holds(folder, jpeg) else name for name, jpeg in jpegs.items()]
    return Dataset("CLEVR", folder, [Sample(n, folder / n, s) for n, s in zip(names, scenes.values(), strict=True)])


def _read[T](
    path: Path, kind: str, read: Callable[[str], Mapping[str, T]], text: str, may_be_empty: bool = False
) -> Mapping[str, T]:
    try:
        found = read(text)
    except InputError as error:
        raise InputError(f"{path}, {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a valid {kind} file: {error}. Correct that entry.") from error
    if not found and not may_be_empty:
        raise InputError(f"{path} is a {kind} file that describes no images. Give one that does.")
    return found
