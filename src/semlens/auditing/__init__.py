"""Measuring where a model contradicts itself."""

from semlens.auditing.comparison import compare
from semlens.auditing.examining import examine_photo
from semlens.auditing.running import audit

__all__ = ["audit", "compare", "examine_photo"]
