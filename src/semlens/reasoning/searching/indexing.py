"""`index`: describing each new or changed image of a folder."""

import hashlib
import os
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from PIL.Image import Image

from semlens.core import ImageError, InputError, RunError
from semlens.formats.classes import DEFAULT_DETECTOR
from semlens.formats.folder import files_below, image_sample, is_image
from semlens.formats.images import decode, read_bytes
from semlens.knowledge.sources import Sources
from semlens.knowledge.store import concept
from semlens.models import Model, ModelOptions
from semlens.reasoning.describing.assembling import assemble
from semlens.reasoning.describing.revising import revise
from semlens.reasoning.describing.running import Describer
from semlens.reasoning.searching.catalogue import SEVERAL
from semlens.reasoning.searching.store import Entry, IndexStore, open_index
from semlens.runtime import Crew, progress_bar
from semlens.runtime.files import stamp

# No model looks at more, and a large JPEG decodes several times faster to this size.
_DECODED_EDGE = 1024
# What the detector's faintest hints count as, and what knowledge only guesses.
_HINT, _GUESS, _LEAST = 0.45, 0.5, 0.04

type _Stamps = dict[str, tuple[int, int]]
# A file's name and digest, with its content or what came of that.
type _Task = tuple[str, str, bytes]
type _Done = tuple[str, str, _Described | ImageError]


class _Described(NamedTuple):
    entry: Entry
    models: dict[str, Any]


class _Reader:
    """Describes files, here or in a worker. It loads its models when they are first needed."""

    def __init__(self, load: Callable[[], Describer], detector: str) -> None:
        self._describer, self._detector = cache(load), detector

    def __call__(self, task: _Task) -> _Done:
        name, digest, data = task
        try:
            return name, digest, _Described(entry_of(decode(data, _DECODED_EDGE), self._describer()), self.models)
        except ImageError as error:
            return name, digest, error

    @cached_property
    def models(self) -> dict[str, Any]:
        """As an index's settings name them."""
        eyes = self._describer().eyes
        return {
            "model": eyes.model.info.name if eyes.model else "none",
            "detector": self._detector,
            "encoder": eyes.encoder.origin[0],
            "encoder_revision": eyes.encoder.origin[1],
            "encoder_identity": eyes.encoder.identity,
            "searched": sorted(eyes.spotter.searched),
        }


def index(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    model: Model | None = None,
    *,
    detector: str | None = None,
    encoder: str | None = None,
    knowledge: Sources = None,
    workers: int = 1,
    ray: str | None = None,
    worker_gpus: float = 0,
    progress: bool = True,
    **model_options: Any,
) -> dict[str, Any]:
    """Bring the index in `out` up to date with the images in and below `folder`. An interrupted call continues.

    Returns the counts of `images` in the index, and of those `added`, `removed` and `skipped`.
    """
    started, root, crew = time.perf_counter(), Path(folder), Crew(workers, ray, worker_gpus)
    if not root.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the images.")
    if not (files := {image_sample(path, root).name: path for path in files_below(root) if is_image(path)}):
        raise InputError(
            f"{folder} holds no images, in it or below it. Give a folder of JPEG, PNG, WebP or TIFF files."
        )
    ModelOptions(**model_options)  # Checked before --out is made.
    load = partial(Describer, model, detector=detector, encoder=encoder, knowledge=knowledge, **model_options)
    start = partial(_Reader, load, detector or DEFAULT_DETECTOR)
    with open_index(Path(out), writing=True) as store:
        stored, stamps = store.stamps(), {name: stamp(path) for name, path in files.items()}
        _check_folder(store, root, stored, stamps)
        # Options that are spelled as before need no check, and so no model, if nothing is new.
        spelled = [
            os.fspath(own) if isinstance(own, str | os.PathLike) else own and "?" for own in (model, detector, encoder)
        ]
        here = start()
        if stored and spelled != store.settings().get("options"):
            _agree(store, here.models)
        store.update(folder=str(root.resolve()), options=spelled)
        changed = {name: files[name] for name in sorted(files) if stamps[name] != stored.get(name)}
        describe = partial(crew.map, (lambda: here) if crew.alone else start)
        with progress_bar("Indexing", len(files), progress, len(files) - len(changed)) as advance:
            skipped = _take_in(store, changed, stamps, describe, advance)
        if len(skipped) == len(files):
            name, reason = next(iter(skipped.items()))
            raise InputError(f"No image in {folder} can be used. The first is {name}: {reason}.")
        gone = stored.keys() - (files.keys() - skipped.keys())
        store.remove(gone)
    return {
        "images": len(files) - len(skipped),
        "added": len(changed) - len(skipped),
        "removed": len(gone),
        "skipped": len(skipped),
        "skipped_images": [{"image": name, "reason": reason} for name, reason in skipped.items()],
        "seconds": round(time.perf_counter() - started, 2),
    }


def _take_in(
    store: IndexStore,
    files: dict[str, Path],
    stamps: _Stamps,
    describe: Callable[[Iterator[_Task]], Generator[_Done]],
    advance: Callable[[], None],
) -> dict[str, str]:
    """Returns why each file that cannot be used was skipped. Only this process writes."""
    skipped = {}

    def unseen() -> Iterator[_Task]:
        for name, path in files.items():
            try:
                data = read_bytes(path)
            except ImageError as error:
                skipped[name] = str(error)
            else:
                if not store.has(digest := hashlib.sha256(data).hexdigest()):
                    yield name, digest, data
                    continue
                store.put(name, stamps[name], digest, None)
            advance()

    with closing(describe(unseen())) as results:
        for name, digest, result in results:
            if isinstance(result, ImageError):
                skipped[name] = str(result)
            else:
                _agree(store, result.models)
                store.put(name, stamps[name], digest, result.entry)
            advance()
    return dict(sorted(skipped.items()))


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


def _check_folder(store: IndexStore, root: Path, stored: _Stamps, stamps: _Stamps) -> None:
    """Another folder is the earlier one moved, if that is gone and this has some of its files."""
    earlier = Path(store.settings().get("folder", root))
    if not stored or (earlier.is_dir() and root.samefile(earlier)):
        return
    if earlier.is_dir() or not any(name in stamps and stamps[name][0] == size for name, (size, _) in stored.items()):
        raise RunError(f"{store.folder} is the index of {earlier}. Choose another --out, or put both in one folder.")


def _agree(store: IndexStore, models: dict[str, Any]) -> None:
    """Scenes from different models cannot be ranked together."""
    if models.items() <= (settings := store.settings()).items():
        return
    stored = models | (settings if store.stamps() else {})
    for option in ("model", "detector", "encoder"):
        if stored[option] != models[option]:
            raise RunError(f"{store.folder} was made with --{option} {stored[option]}. Give that, or another --out.")
    if stored["encoder_identity"] != models["encoder_identity"]:
        raise RunError(
            f"The weights of {models['encoder']} have changed since {store.folder} was made. Choose another --out."
        )
    store.update(**models)
