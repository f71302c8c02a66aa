"""A tuned generator's file: its `state_dict` as safetensors, with the owner's name."""

import json
from pathlib import Path

import safetensors.torch
from torch import nn

from semlens.core import InputError
from semlens.runtime.files import write_file

FORMAT = 1
_KEY = "semlens.tuned"


def save_weights(path: Path, module: nn.Module, owner: str) -> None:
    tensors = {name: own.detach().cpu().contiguous().clone() for name, own in module.state_dict().items()}
    write_file(path, safetensors.torch.save(tensors, {_KEY: json.dumps({"format": FORMAT, "owner": owner})}))


def load_weights(path: Path, module: nn.Module) -> str:
    """Returns the owner."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})[_KEY])
        if about["format"] != FORMAT:
            raise InputError(f"{path} is not in format {FORMAT}. If a newer semlens wrote it, upgrade.")
        module.load_state_dict(safetensors.torch.load_file(path))
    except (OSError, safetensors.SafetensorError, KeyError) as error:
        raise InputError(f"{path} is missing or damaged, or `watermark tune` did not write it.") from error
    except RuntimeError as error:
        raise InputError(f"{path} holds the weights of another generator. Give the one that was tuned.") from error
    return str(about["owner"])
