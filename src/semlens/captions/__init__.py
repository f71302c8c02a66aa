"""Caption metrics. The classes here take the calls of pycocoevalcap's."""

from semlens.captions.coco import Bleu, Cider, COCOEvalCap, Metric, PTBTokenizer, Rouge
from semlens.captions.frequencies import Frequencies

__all__ = ["Bleu", "COCOEvalCap", "Cider", "Frequencies", "Metric", "PTBTokenizer", "Rouge"]
