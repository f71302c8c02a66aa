"""Constraint losses as torch modules, for any training loop. Importing them loads neither transformers nor PEFT."""

from semlens.training.losses.base import Reduction
from semlens.training.losses.compatibility import (
    ConstraintViolation,
    FrechetCompatibility,
    constraint_violation,
    frechet_compatibility,
)
from semlens.training.losses.pairwise import PairwiseConsistency, pairs, pairwise_consistency
from semlens.training.losses.projection import AnswerProjection, answer_projection
from semlens.training.losses.sdro import SDRO, Mode, hardest
from semlens.training.losses.type_exposure import ANSWER_TYPES, TypeExposure, answer_type

__all__ = [
    "ANSWER_TYPES",
    "SDRO",
    "AnswerProjection",
    "ConstraintViolation",
    "FrechetCompatibility",
    "Mode",
    "PairwiseConsistency",
    "Reduction",
    "TypeExposure",
    "answer_projection",
    "answer_type",
    "constraint_violation",
    "frechet_compatibility",
    "hardest",
    "pairs",
    "pairwise_consistency",
]
