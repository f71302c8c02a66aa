"""Find where a vision-language model contradicts itself on your own images."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semlens.auditing import audit, compare
    from semlens.core import Constraint, Formula, Probe, Scene, SemlensError
    from semlens.language import negate, parse
    from semlens.models import load_model
    from semlens.reasoning import ask, ask_batch, consistent, project

__all__ = [
    "Constraint",
    "Formula",
    "Probe",
    "Scene",
    "SemlensError",
    "ask",
    "ask_batch",
    "audit",
    "compare",
    "consistent",
    "load_model",
    "negate",
    "parse",
    "project",
]

_HOMES = {
    "ask": "reasoning", "ask_batch": "reasoning", "audit": "auditing", "compare": "auditing", "consistent": "reasoning",
    "load_model": "models", "negate": "language", "parse": "language", "project": "reasoning",
}  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("semlens")
    if name not in __all__:
        raise AttributeError(f"module 'semlens' has no attribute {name!r}")
    return getattr(import_module(f"semlens.{_HOMES.get(name, 'core')}"), name)


def __dir__() -> list[str]:
    return __all__
