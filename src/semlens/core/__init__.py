"""The four ideas that everything else is built on: Scene, Formula, Probe and Constraint."""

from semlens.core.constraint import Constraint, Rule
from semlens.core.errors import ImageError, InputError, ModelError, RunError, SemlensError, needing
from semlens.core.formula import And, Atom, Formula, Junction, Not, Or
from semlens.core.frechet import frechet_bounds, graded
from semlens.core.probe import YES_NO, YES_OR_NO, Edit, Probe, Query, yes_or_no
from semlens.core.scene import Entity, Relation, Scene

__all__ = [
    "YES_NO",
    "YES_OR_NO",
    "And",
    "Atom",
    "Constraint",
    "Edit",
    "Entity",
    "Formula",
    "ImageError",
    "InputError",
    "Junction",
    "ModelError",
    "Not",
    "Or",
    "Probe",
    "Query",
    "Relation",
    "Rule",
    "RunError",
    "Scene",
    "SemlensError",
    "frechet_bounds",
    "graded",
    "needing",
    "yes_or_no",
]
