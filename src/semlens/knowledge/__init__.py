"""What is known about things: how names relate, and what labels prove."""

from semlens.knowledge.everyday import everyday
from semlens.knowledge.presence import LabelledWorld
from semlens.knowledge.relatives import related

__all__ = ["LabelledWorld", "everyday", "related"]
