"""A small network's folder: config.json says how to build it, and model.safetensors has its weights."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from semlens.core import ModelError

if TYPE_CHECKING:
    from torch import nn

FORMAT = 1
_CONFIG, _WEIGHTS = "config.json", "model.safetensors"

Size = Annotated[int, msgspec.Meta(ge=1, le=2**20)]
Width = Annotated[int, msgspec.Meta(ge=8, le=1024)]


class Config(msgspec.Struct, kw_only=True):
    semlens_format: int = FORMAT
    recipe: str


def is_small(name: str) -> bool:
    with suppress(OSError, ValueError):
        return b'"semlens_format"' in Path(name, _CONFIG).read_bytes()
    return False


def save(folder: Path, config: Config, network: nn.Module) -> None:
    import safetensors.torch

    folder.mkdir(parents=True)
    (folder / _WEIGHTS).write_bytes(safetensors.torch.save(network.state_dict()))
    (folder / _CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(config)))


def read_config[C: Config](folder: Path, kind: type[C], purpose: str) -> C:
    try:
        written: dict[str, Any] = msgspec.json.decode((folder / _CONFIG).read_bytes(), type=dict)
        if written["semlens_format"] != FORMAT:
            raise ModelError(f"{folder} is not in format {FORMAT}. If a newer semlens wrote it, upgrade.")
        recipe = written["recipe"]
    except (OSError, KeyError, ValueError, RecursionError) as error:
        raise ModelError(f"{folder} is damaged, or is not the --out of a finished `train --recipe`.") from error
    try:
        return msgspec.convert(written, kind)
    except (msgspec.ValidationError, RecursionError) as error:
        if "missing required field" in str(error):
            raise ModelError(f"{folder} is from the recipe {recipe}, and cannot {purpose}.") from error
        raise ModelError(f"{folder / _CONFIG} is damaged: {error!s:.200}. Copy the whole folder again.") from error


def load_weights(folder: Path, network: nn.Module) -> str:
    """Returns a digest of the whole model."""
    import safetensors.torch

    try:
        network.load_state_dict(safetensors.torch.load(data := (folder / _WEIGHTS).read_bytes()))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(f"{folder / _WEIGHTS} is missing or damaged. Copy the whole folder again.") from error
    network.eval().requires_grad_(False)
    return hashlib.sha256(data + (folder / _CONFIG).read_bytes()).hexdigest()[:40]
