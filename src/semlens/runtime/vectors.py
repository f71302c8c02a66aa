"""Embeddings of long fixed lists, kept on disk so that each is computed once."""

import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from semlens.core import InputError
from semlens.core.places import cache_folder
from semlens.runtime.files import write_file
from semlens.runtime.progress import progress_bar

FORMAT = 1


class Embedder(Protocol):
    identity: str

    def embed(self, texts: Sequence[str], advance: Callable[[], None] = ...) -> NDArray[np.float32]: ...


def kept_vectors(encoder: Embedder, texts: Sequence[str], progress: bool = False) -> NDArray[np.float32]:
    """`encoder.embed(texts)`, to half precision. A cache that cannot be read or written is done without."""
    digest = hashlib.sha256("\0".join([encoder.identity, *texts]).encode(errors="replace")).hexdigest()[:32]
    path = cache_folder() / f"vectors-{FORMAT}/{digest}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path), np.float32)
    with progress_bar("Embedding words, once", len(texts), progress) as advance:
        vectors = encoder.embed(texts, advance).astype(np.float16)
    np.save(file := io.BytesIO(), vectors)
    with suppress(InputError):
        write_file(path, file.getvalue())
    return vectors.astype(np.float32)
