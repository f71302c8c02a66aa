"""Models behind one small protocol. Importing this package loads neither torch nor transformers."""

from semlens.models.loading import Model, load_model
from semlens.models.options import ModelOptions
from semlens.models.protocol import Answer, Answerer, ModelInfo, View

__all__ = ["Answer", "Answerer", "Model", "ModelInfo", "ModelOptions", "View", "load_model"]
