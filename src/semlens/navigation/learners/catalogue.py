"""Learners by name, and to and from their checkpoints."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import msgspec
import numpy as np
import torch

from semlens.core import InputError
from semlens.navigation.agents.names import LEARNERS
from semlens.navigation.checkpoints import Checkpoint
from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import Learner
from semlens.navigation.learners.senses import Shape

# The defaults that differ there.
_ON_A_GRID = {"frames": 1, "discount": 0.95, "cut": 100, "lookahead": 3, "copy_every": 50, "epsilon": 0.1}
_ON_A_GRID |= {"pretraining": 0.3, "patience": 5, "explorer": False}


def learner_class(name: str, sort: str) -> type[Learner[Any]]:
    module, _, own = LEARNERS[name][0].partition(".")
    found: type[Learner[Any]] = getattr(import_module(f"semlens.navigation.learners.{module}"), own)
    if found.indoors_only and sort == "grid":
        raise InputError(f"{name} needs a camera, and these are grid maps. Give indoor worlds.")
    return found


def make_learner(name: str, sort: str, names: tuple[str, ...], changes: Mapping[str, Any], seed: int) -> Learner[Any]:
    kind = learner_class(name, sort)
    usual = _ON_A_GRID if sort == "grid" else {}
    values = {key: usual.get(key, own) for key, own in msgspec.structs.asdict(kind.defaults).items()}
    values |= LEARNERS[name][1]
    try:
        settings = msgspec.convert(values | dict(changes), type(kind.defaults), strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} cannot be set so: {error}. Its settings are: {', '.join(values)}.") from error
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return kind(Shape.of(sort, names, settings.frames), settings)


def weights_of(learner: Learner[Any]) -> dict[str, Array]:
    """What acting needs, in half precision."""
    kept = {name: own.cpu() for name, own in learner.state_dict().items() if ".target." not in name}
    return {name: (own.half() if own.is_floating_point() else own).numpy() for name, own in kept.items()}


def restored(known: Checkpoint) -> Learner[Any]:
    origin, tensors = known
    learner = make_learner(origin.agent, origin.sort, origin.names, origin.learner, 0)
    try:
        state = {name: tensors[name.replace(".target.", ".online.")] for name in learner.state_dict()}
        learner.load_state_dict({name: torch.from_numpy(np.array(own)) for name, own in state.items()})
    except (KeyError, RuntimeError) as error:
        raise InputError(f"This checkpoint's weights do not fit {origin.agent}: {error}. Train it again.") from error
    return learner.eval()
