"""Readers of the user's files, one module a format."""

from semlens.formats.dataset import Dataset, Question, Sample
from semlens.formats.images import decode, read_bytes
from semlens.formats.inputs import read_input
from semlens.formats.photo import Photo
from semlens.formats.vocabulary import Vocabulary, read_vocabulary

__all__ = [
    "Dataset",
    "Photo",
    "Question",
    "Sample",
    "Vocabulary",
    "decode",
    "read_bytes",
    "read_input",
    "read_vocabulary",
]
