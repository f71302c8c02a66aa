"""Models behind one small protocol. Importing this package loads neither torch nor transformers."""

from semlens.models.loading import Model, load_model
from semlens.models.options import ModelOptions
from semlens.models.protocol import Answer, Answerer, ModelInfo, OpenQuestion, Unfinished, View, WritingView

__all__ = [
    "Answer",
    "Answerer",
    "Model",
    "ModelInfo",
    "ModelOptions",
    "OpenQuestion",
    "Unfinished",
    "View",
    "WritingView",
    "load_model",
]
