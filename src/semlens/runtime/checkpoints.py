"""The state of an unfinished run, as one safetensors file that is replaced whole."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from semlens.core import RunError

FORMAT = 1


@dataclass
class State:
    """`tensors` holds groups of tensors by name, and `values` whatever JSON can."""

    tensors: dict[str, dict[str, Tensor]] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)


def save(state: State, path: Path) -> None:
    flat = {f"{group}/{name}": t.detach() for group, named in state.tensors.items() for name, t in named.items()}
    partial = path.with_suffix(".partial")
    safetensors.torch.save_file(flat, partial, {"semlens": str(FORMAT), "values": json.dumps(state.values)})
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    partial.replace(path)


def load(path: Path) -> State | None:
    if not path.exists():
        return None
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata, names = file.metadata() or {}, file.keys()
            if metadata.get("semlens") != str(FORMAT):
                raise RunError(f"{path} is not a checkpoint in format {FORMAT}. If a newer semlens wrote it, upgrade.")
            state = State(values=json.loads(metadata["values"]))
            for key in names:
                group, _, name = key.partition("/")
                state.tensors.setdefault(group, {})[name] = file.get_tensor(key).clone()
    except safetensors.SafetensorError as error:
        raise RunError(f"{path} is damaged: {error}. Remove it to train from the first step.") from error
    return state
