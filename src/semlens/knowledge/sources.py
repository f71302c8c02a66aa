"""Where knowledge comes from: the shipped store, files of triples, and captions."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import as_file, files
from itertools import batched, chain, combinations
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.formats.candidates import read_captions
from semlens.formats.triples import Triple, read_triples
from semlens.knowledge.store import Knowledge, concept
from semlens.runtime import progress_bar
from semlens.runtime.files import write_file

type File = str | os.PathLike[str]
type Sources = Knowledge | File | Sequence[File] | None

_CAPTIONS_AT_ONCE = 4096
# A caption that lists more says little about any two of them.
_MOST_THINGS = 12


def knowledge_build(
    triples: File | Sequence[File] = (), *, captions: File | Sequence[File] = (), out: File, progress: bool = True
) -> dict[str, Any]:
    """Write one store from files of triples, such as ConceptNet's dump, and from files of captions."""
    if Path(out).exists() and not Knowledge.stored(Path(out)):
        raise InputError(f"{out} exists, and is not a store of knowledge. Choose another --out.")
    if not (triples or captions):
        raise InputError("Give a file of triples, or --captions FILE.")
    texts = [text for path in _paths(captions) for text in read_captions(path)]
    store = Knowledge.of(chain(*map(read_triples, _paths(triples)), caption_triples(texts, progress)))
    if not len(store):
        raise InputError("These files hold no triple between English concepts. Check them.")
    write_file(Path(out), store.to_bytes())
    denied = int((store.table["weight"].to_numpy() < 0).sum())
    return {"out": os.fspath(out), "triples": len(store), "denied": denied, "captions": len(texts)}


def knowledge_show(name: str, *, top: int = 20, knowledge: Sources = None) -> dict[str, Any]:
    """The heaviest `triples` about a concept, each a head, a relation, a tail and a weight."""
    if top < 1:
        raise InputError(f"--top is {top}. Give 1 or more.")
    facts = sorted(load_knowledge(knowledge).about(name), key=lambda fact: -abs(fact.weight))[:top]
    return {"concept": concept(name), "triples": [[*fact[:3], float(f"{fact.weight:.6g}")] for fact in facts]}


def load_knowledge(sources: Sources = None) -> Knowledge:
    """The shipped store, overruled by any files: stores that `knowledge_build` wrote, or triples."""
    if isinstance(sources, Knowledge):
        return sources
    store = _shipped()
    for path in _paths(sources or ()):
        store = store.overruled(Knowledge.stored(path) or Knowledge.of(read_triples(path)))
    return store


def caption_triples(captions: Sequence[str], progress: bool = False) -> Iterator[Triple]:
    """What each caption states, and `LocatedNear` for each two things that it names."""
    if not captions:
        return
    from semlens.language.graphs import caption_scenes, triples

    batches = list(batched(captions, _CAPTIONS_AT_ONCE, strict=False))
    with progress_bar("Reading captions", len(batches), progress) as advance:
        for batch in batches:
            for scene in caption_scenes(batch):
                yield from ((a, relation, b, 1.0) for a, relation, b in triples(scene) if not b.isdigit())
                names = sorted({concept(entity.name) for entity in scene.entities})
                yield from ((a, "LocatedNear", b, 1.0) for a, b in combinations(names[:_MOST_THINGS], 2))
            advance()


@cache
def _shipped() -> Knowledge:
    with as_file(files("semlens.knowledge").joinpath("data/knowledge.parquet")) as path:
        return Knowledge.stored(path) or Knowledge.of(read_triples(path))


def _paths(given: File | Iterable[File]) -> list[Path]:
    return list(map(Path, [given] if isinstance(given, str | os.PathLike) else given))
