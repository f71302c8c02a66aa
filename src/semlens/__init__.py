"""Find where a vision-language model contradicts itself on your own images."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semlens.attribution.detecting import watermark_detect
    from semlens.attribution.files import watermark_mark
    from semlens.attribution.generators.checking import watermark_check
    from semlens.attribution.generators.tuning import watermark_tune
    from semlens.attribution.marking import Marker
    from semlens.attribution.registry import watermark_keygen, watermark_list
    from semlens.auditing import audit, compare
    from semlens.augmentation import augment
    from semlens.augmentation.dataset import ProbeDataset
    from semlens.augmentation.priors import resplit
    from semlens.captions.agreement import caption_correlate
    from semlens.captions.scoring import caption_compare, caption_frequencies, caption_score
    from semlens.captions.systems import caption_systems
    from semlens.core import (
        Constraint,
        Formula,
        ImageError,
        InputError,
        ModelError,
        Probe,
        RunError,
        Scene,
        SemlensError,
    )
    from semlens.knowledge.sources import knowledge_build, knowledge_show, load_knowledge
    from semlens.language import negate, parse
    from semlens.language.graphs import graph
    from semlens.language.rewriting import rewrite
    from semlens.models import load_model
    from semlens.models.small.convnet import load_image_model
    from semlens.navigation.evaluation import nav_eval
    from semlens.navigation.training import nav_train
    from semlens.navigation.views import nav_views, view_scene
    from semlens.navigation.watching import nav_watch
    from semlens.reasoning import ask, ask_batch, consistent, ensemble, project
    from semlens.reasoning.commonsense.running import Storyteller
    from semlens.reasoning.describing.running import Describer
    from semlens.reasoning.descriptions import describe
    from semlens.reasoning.programs import psl
    from semlens.reasoning.riddles.running import Riddler, riddle, riddle_batch
    from semlens.reasoning.searching.finding import Finder, find, find_batch
    from semlens.reasoning.searching.indexing import index
    from semlens.reasoning.whatif.running import whatif, whatif_batch
    from semlens.service import create_app, serve
    from semlens.training.commonsense import commonsense_train
    from semlens.training.running import train

__all__ = [
    "Constraint",
    "Describer",
    "Finder",
    "Formula",
    "ImageError",
    "InputError",
    "Marker",
    "ModelError",
    "Probe",
    "ProbeDataset",
    "Riddler",
    "RunError",
    "Scene",
    "SemlensError",
    "Storyteller",
    "ask",
    "ask_batch",
    "audit",
    "augment",
    "caption_compare",
    "caption_correlate",
    "caption_frequencies",
    "caption_score",
    "caption_systems",
    "commonsense_train",
    "compare",
    "consistent",
    "create_app",
    "describe",
    "ensemble",
    "find",
    "find_batch",
    "graph",
    "index",
    "knowledge_build",
    "knowledge_show",
    "load_image_model",
    "load_knowledge",
    "load_model",
    "nav_eval",
    "nav_train",
    "nav_views",
    "nav_watch",
    "negate",
    "parse",
    "project",
    "psl",
    "resplit",
    "rewrite",
    "riddle",
    "riddle_batch",
    "serve",
    "train",
    "view_scene",
    "watermark_check",
    "watermark_detect",
    "watermark_keygen",
    "watermark_list",
    "watermark_mark",
    "watermark_tune",
    "whatif",
    "whatif_batch",
]

_HOMES = {
    "attribution.detecting": ("watermark_detect",),
    "attribution.files": ("watermark_mark",),
    "attribution.generators.checking": ("watermark_check",),
    "attribution.generators.tuning": ("watermark_tune",),
    "attribution.marking": ("Marker",),
    "attribution.registry": ("watermark_keygen", "watermark_list"),
    "auditing": ("audit", "compare"),
    "augmentation": ("augment",),
    "augmentation.dataset": ("ProbeDataset",),
    "augmentation.priors": ("resplit",),
    "captions.agreement": ("caption_correlate",),
    "captions.scoring": ("caption_compare", "caption_frequencies", "caption_score"),
    "captions.systems": ("caption_systems",),
    "core": ("Constraint", "Formula", "Probe", "Scene"),
    "core.errors": ("ImageError", "InputError", "ModelError", "RunError", "SemlensError"),
    "language": ("negate", "parse"),
    "language.graphs": ("graph",),
    "language.rewriting": ("rewrite",),
    "models.small.convnet": ("load_image_model",),
    "models": ("load_model",),
    "navigation.evaluation": ("nav_eval",),
    "navigation.training": ("nav_train",),
    "navigation.views": ("nav_views", "view_scene"),
    "navigation.watching": ("nav_watch",),
    "reasoning": ("ask", "ask_batch", "consistent", "ensemble", "project"),
    "reasoning.programs": ("psl",),
    "knowledge.sources": ("knowledge_build", "knowledge_show", "load_knowledge"),
    "reasoning.describing.running": ("Describer",),
    "reasoning.descriptions": ("describe",),
    "reasoning.commonsense.running": ("Storyteller",),
    "reasoning.riddles.running": ("Riddler", "riddle", "riddle_batch"),
    "reasoning.searching.finding": ("Finder", "find", "find_batch"),
    "reasoning.searching.indexing": ("index",),
    "reasoning.whatif.running": ("whatif", "whatif_batch"),
    "service": ("create_app", "serve"),
    "training.commonsense": ("commonsense_train",),
    "training.running": ("train",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("semlens")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"semlens.{home}"), name)
    raise AttributeError(f"module 'semlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
