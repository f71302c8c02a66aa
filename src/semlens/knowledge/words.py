"""The general vocabulary, and the encoder that says how alike words are."""

import gzip
from functools import cache
from importlib.resources import files

WORD_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@cache
def vocabulary() -> tuple[str, ...]:
    """Common English nouns, verbs and adjectives, commonest first. `scripts/build_knowledge.py` builds it."""
    packed = files("semlens.knowledge").joinpath("data/vocabulary.txt.gz").read_bytes()
    return tuple(gzip.decompress(packed).decode().split())
