"""`index`: describing each new or changed image of a folder."""

import hashlib
import os
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from PIL.Image import Image

from semlens.core import ImageError, InputError, RunError
from semlens.formats.classes import DEFAULT_DETECTOR
from semlens.formats.folder import files_below, image_sample, is_image
from semlens.formats.images import decode, read_bytes
from semlens.knowledge.sources import Sources
from semlens.knowledge.store import concept
from semlens.models import Model
from semlens.reasoning.describing.assembling import assemble
from semlens.reasoning.describing.revising import revise
from semlens.reasoning.describing.running import Describer
from semlens.reasoning.searching.catalogue import SEVERAL
from semlens.reasoning.searching.store import Entry, IndexStore, open_index
from semlens.runtime import progress_bar

# No model looks at more, and a large JPEG decodes several times faster to this size.
_DECODED_EDGE = 1024
# What the detector's faintest hints count as, and what knowledge only guesses.
_HINT, _GUESS, _LEAST = 0.45, 0.5, 0.04

type _Stamps = dict[str, tuple[int, int]]


def index(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    model: Model | None = None,
    *,
    detector: str | None = None,
    encoder: str | None = None,
    knowledge: Sources = None,
    progress: bool = False,
    **model_options: Any,
) -> dict[str, Any]:
    """Bring the index in `out` up to date with the images in and below `folder`. An interrupted call continues.

    Returns the counts of `images` in the index, and of those `added`, `removed` and `skipped`.
    """
    started, root = time.perf_counter(), Path(folder)
    if not root.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the images.")
    if not (files := {image_sample(path, root).name: path for path in files_below(root) if is_image(path)}):
        raise InputError(
            f"{folder} holds no images, in it or below it. Give a folder of JPEG, PNG, WebP or TIFF files."
        )
    load = partial(Describer, model, detector=detector, encoder=encoder, knowledge=knowledge, **model_options)
    describer, added, skipped = None, 0, dict[str, str]()
    with open_index(Path(out), writing=True) as store:
        stored = store.stamps()
        stamps = {name: _stamp(path) for name, path in files.items()}
        _check_folder(store, root, stored, stamps)
        # Options that are spelled as before need no check, and so no model, if nothing is new.
        spelled = [
            os.fspath(own) if isinstance(own, str | os.PathLike) else own and "?" for own in (model, detector, encoder)
        ]
        agree = partial(_agree, store, detector or DEFAULT_DETECTOR, bool(stored))
        if stored and spelled != store.settings().get("options"):
            agree(describer := load())
        store.update(folder=str(root.resolve()), options=spelled)
        changed = sorted(name for name in files if stamps[name] != stored.get(name))
        with progress_bar("Indexing", len(files), progress, len(files) - len(changed)) as advance:
            for name in changed:
                try:
                    data = read_bytes(files[name])
                    digest, entry = hashlib.sha256(data).hexdigest(), None
                    if not store.has(digest):
                        picture = decode(data, _DECODED_EDGE)
                        if not describer:
                            agree(describer := load())
                        entry = entry_of(picture, describer)
                    store.put(name, stamps[name], digest, entry)
                    added += 1
                except ImageError as error:
                    skipped[name] = str(error)
                advance()
        if len(skipped) == len(files):
            name, reason = next(iter(skipped.items()))
            raise InputError(f"No image in {folder} can be used. The first is {name}: {reason}.")
        gone = stored.keys() - (files.keys() - skipped.keys())
        store.remove(gone)
    return {
        "images": len(files) - len(skipped),
        "added": added,
        "removed": len(gone),
        "skipped": len(skipped),
        "skipped_images": [{"image": name, "reason": reason} for name, reason in skipped.items()],
        "seconds": round(time.perf_counter() - started, 2),
    }


def entry_of(picture: Image, describer: Describer) -> Entry:
    """What revision rejected stays as a weak term, so that "no dog" prefers images with no trace of one."""
    percepts = describer.eyes.see(picture)
    revision = revise(percepts, describer.knowledge)
    description = assemble(percepts, revision, describer.knowledge)
    entities = description.scene.entities
    names = [concept(entity.name) for entity in entities]
    found = [*revision.presence.items(), *((concept(place.name), place.confidence) for place in description.places)]
    found += [(name, _HINT * score) for box in percepts.spots.boxes for name, score in box.scores.items()]
    for name in revision.kept:
        found += [(f"{name}\t{SEVERAL}", probability) for probability, _ in percepts.spots.instances(name)[1:2]]
    for name, entity, count in zip(names, entities, description.counts, strict=True):
        traits = [*entity.attributes, *[str(count)] * ((count or 0) > 1)]
        found += [(term, entity.confidence) for term in (name, *(f"{name}\t{trait}" for trait in traits))]
    for relations, share in ((description.scene.relations, 1), (description.guesses, _GUESS)):
        found += [(f"{names[r.subject]}\t{r.predicate}\t{names[r.object]}", r.confidence * share) for r in relations]
    terms = defaultdict[str, float](float)
    for term, confidence in found:
        if confidence >= _LEAST:
            terms[term] = max(terms[term], round(confidence, 2))
    return Entry(percepts.vector, terms, {"caption": describer.words(description, "lens"), **description.to_json()})


def _stamp(path: Path) -> tuple[int, int]:
    try:
        return (status := path.stat()).st_size, status.st_mtime_ns
    except OSError:
        return -1, -1


def _check_folder(store: IndexStore, root: Path, stored: _Stamps, stamps: _Stamps) -> None:
    """Another folder is the earlier one moved, if that is gone and this has some of its files."""
    earlier = Path(store.settings().get("folder", root))
    if not stored or (earlier.is_dir() and root.samefile(earlier)):
        return
    if earlier.is_dir() or not any(name in stamps and stamps[name][0] == size for name, (size, _) in stored.items()):
        raise RunError(f"{store.folder} is the index of {earlier}. Choose another --out, or put both in one folder.")


def _agree(store: IndexStore, detector: str, has_scenes: bool, describer: Describer) -> None:
    """Scenes from different models cannot be ranked together."""
    eyes, stored = describer.eyes, store.settings() if has_scenes else {}
    name, revision = eyes.encoder.origin
    own = {"model": eyes.model.info.name if eyes.model else "none", "detector": detector, "encoder": name}
    for option, value in own.items():
        if stored.get(option, value) != value:
            raise RunError(f"{store.folder} was made with --{option} {stored[option]}. Give that, or another --out.")
    if stored.get("encoder_identity", eyes.encoder.identity) != eyes.encoder.identity:
        raise RunError(f"The weights of {name} have changed since {store.folder} was made. Choose another --out.")
    identity = {"encoder_revision": revision, "encoder_identity": eyes.encoder.identity}
    store.update(**own, **identity, searched=sorted(eyes.spotter.searched))
