"""Find where a vision-language model contradicts itself on your own images."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semlens.auditing import audit, compare
    from semlens.core import Constraint, Formula, Probe, Scene, SemlensError
    from semlens.models import load_model

__all__ = ["Constraint", "Formula", "Probe", "Scene", "SemlensError", "audit", "compare", "load_model"]

_HOMES = {"audit": "auditing", "compare": "auditing", "load_model": "models"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("semlens")
    if name not in __all__:
        raise AttributeError(f"module 'semlens' has no attribute {name!r}")
    return getattr(import_module(f"semlens.{_HOMES.get(name, 'core')}"), name)


def __dir__() -> list[str]:
    return __all__
