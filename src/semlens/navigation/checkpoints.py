"""What a trained agent has learned, as one safetensors file."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import safetensors.numpy

from semlens.core import InputError
from semlens.navigation.compiling import Array
from semlens.runtime.files import write_file

FORMAT = 2
NAME = "agent.safetensors"
_KEY = "semlens.agent"


class Origin(msgspec.Struct):
    """`names` are the goals by number, `goals` those that were targets, and `worlds` digests of the training ones."""

    agent: str
    sort: Literal["grid", "indoor"]
    names: tuple[str, ...]
    goals: tuple[str, ...]
    worlds: tuple[str, ...]
    settings: dict[str, Any]
    log: list[dict[str, float]] = []
    format: int = FORMAT

    def __post_init__(self) -> None:
        if not isinstance(self.learner, dict):
            raise ValueError("A learner's settings have names.")

    @property
    def learner(self) -> Any:
        """A learner's own settings."""
        return self.settings.get("learner", {})


class Checkpoint(NamedTuple):
    origin: Origin
    tensors: dict[str, Array]

    def save(self, path: Path) -> None:
        write_file(path, safetensors.numpy.save(self.tensors, {_KEY: msgspec.json.encode(self.origin).decode()}))


def read_checkpoint(path: Path) -> Checkpoint:
    """From the file, or the folder that `nav train` wrote."""
    with _opened(path) as (origin, file):
        return Checkpoint(origin, {name: file.get_tensor(name) for name in list(file.keys())})


def read_origin(path: Path) -> Origin:
    """Without reading the weights."""
    with _opened(path) as (origin, _):
        return origin


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Origin, Any]]:
    path = path / NAME if path.is_dir() else path
    try:
        with safetensors.safe_open(path, "numpy") as file:
            written = msgspec.json.decode((file.metadata() or {})[_KEY])
            if written["format"] == 1:
                _migrate(written)
            if written["format"] != FORMAT:
                raise InputError(f"{path} is not in format {FORMAT}. If a newer semlens wrote it, upgrade.")
            yield msgspec.convert(written, Origin), file
    except (OSError, safetensors.SafetensorError, LookupError, TypeError, RecursionError, msgspec.DecodeError) as error:
        cause = "is damaged, or is no agent" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}. Give the --out of a finished `nav train`.") from error


def _migrate(written: dict[str, Any]) -> None:
    """In format 1, HRL-GRG has no explorer."""
    if str(written["agent"]).startswith("hrl-grg"):
        written["settings"]["learner"] |= {"explorer": False, "rollout": 8, "entropy": 0.002}
    written["format"] = 2


def shipped(agent: str, sort: str) -> Checkpoint:
    path = Path(str(files("semlens.navigation").joinpath("data", f"{agent}-{sort}.safetensors")))
    if not path.exists():
        raise InputError(f"No {agent} for {sort} worlds is shipped. Make one with `nav train`, and give --checkpoint.")
    return read_checkpoint(path)
