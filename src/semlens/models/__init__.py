"""Models behind one small protocol. Importing this package loads neither torch nor transformers."""

from semlens.models.loading import Model, load_model
from semlens.models.normalising import is_panel, normalise, score
from semlens.models.options import ModelOptions
from semlens.models.protocol import (
    Answer,
    Answerer,
    ModelInfo,
    OpenQuestion,
    Turn,
    Unfinished,
    View,
    WritingView,
    reply,
    weigh,
)
from semlens.models.replies import excerpt, read_reply
from semlens.models.short_answers import read_words

__all__ = [
    "Answer",
    "Answerer",
    "Model",
    "ModelInfo",
    "ModelOptions",
    "OpenQuestion",
    "Turn",
    "Unfinished",
    "View",
    "WritingView",
    "excerpt",
    "is_panel",
    "load_model",
    "normalise",
    "read_reply",
    "read_words",
    "reply",
    "score",
    "weigh",
]
