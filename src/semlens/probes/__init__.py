"""Probe generators, one a file. A generator is a function from a `Context` to probes."""

from collections.abc import Callable

from semlens.core import Probe
from semlens.probes import logic, options
from semlens.probes.context import Context
from semlens.probes.given import choices, references, remaining
from semlens.probes.subjects import Subject, SubjectChooser

GENERATORS: dict[str, Callable[[Context], list[Probe]]] = {"logic": logic.generate, "options": options.generate}

__all__ = ["GENERATORS", "Context", "Subject", "SubjectChooser", "choices", "references", "remaining"]
