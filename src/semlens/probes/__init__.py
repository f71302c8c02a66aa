"""Probe generators, one a file. `kinds.py` says what each provides."""

from semlens.probes.context import Context
from semlens.probes.given import choices, references, remaining
from semlens.probes.kinds import KINDS, generator
from semlens.probes.making import ProbeMaker
from semlens.probes.planning import PathLike, Plan, check_draw, check_found, plan_probes, taken
from semlens.probes.scanning import scanned
from semlens.probes.subjects import Subject
from semlens.probes.tools import Tools

__all__ = [
    "KINDS",
    "Context",
    "PathLike",
    "Plan",
    "ProbeMaker",
    "Subject",
    "Tools",
    "check_draw",
    "check_found",
    "choices",
    "generator",
    "plan_probes",
    "references",
    "remaining",
    "scanned",
    "taken",
]
