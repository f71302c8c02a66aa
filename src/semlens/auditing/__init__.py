"""Measuring where a model contradicts itself."""

from semlens.auditing.comparison import compare
from semlens.auditing.running import audit

__all__ = ["audit", "compare"]
