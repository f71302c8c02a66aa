"""What is known about things: how names relate, what labels prove, and weighted triples."""

from semlens.knowledge.everyday import everyday
from semlens.knowledge.presence import LabelledWorld
from semlens.knowledge.relatives import related

__all__ = ["LabelledWorld", "everyday", "related"]
