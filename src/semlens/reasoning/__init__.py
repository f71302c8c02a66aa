"""Repair without training: answer a question's parts, and work out the whole.

Explicit reasoning is in the subpackages.
"""

from semlens.reasoning.asking import ask, ask_batch
from semlens.reasoning.ensembling import ensemble
from semlens.reasoning.projection import project
from semlens.reasoning.repair import ConsistentView, consistent

__all__ = ["ConsistentView", "ask", "ask_batch", "consistent", "ensemble", "project"]
