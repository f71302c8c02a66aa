"""Probabilistic Soft Logic (Bach et al., JMLR 2017): parsing, grounding, solving, explaining and learning."""

from semlens.softlogic.program import Program
from semlens.softlogic.solution import Solution

__all__ = ["Program", "Solution"]
