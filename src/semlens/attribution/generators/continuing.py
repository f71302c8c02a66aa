"""The state of an unfinished `watermark tune`, kept beside the file that it will write."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from semlens.core import InputError, RunError
from semlens.runtime import checkpoints
from semlens.runtime.files import locked

SECONDS = 30


class Kept:
    """It restores the weights, Adam and the edits' random stream, if the stored state is of the same `run`."""

    def __init__(
        self, path: Path, module: nn.Module, adam: torch.optim.Adam, rng: np.random.Generator, run: str
    ) -> None:
        self._path, self._module, self._adam, self._rng, self._run = path, module, adam, rng, run
        self.step, self._saved = 0, time.monotonic()
        if (state := checkpoints.load(path)) and state.values.get("run") == run:
            module.load_state_dict(state.tensors.pop("weights"))
            adam.load_state_dict(adam.state_dict() | {"state": {int(at): own for at, own in state.tensors.items()}})
            self.step, rng.bit_generator.state = state.values["step"], state.values["rng"]

    def reached(self, step: int) -> None:
        """Before that step is taken."""
        if time.monotonic() - self._saved >= SECONDS:
            tensors = {str(at): own for at, own in self._adam.state_dict()["state"].items()}
            tensors["weights"] = self._module.state_dict()
            # Tied or strided weights cannot be saved as they are.
            copies = {at: {k: v.cpu().contiguous().clone() for k, v in own.items()} for at, own in tensors.items()}
            values = {"run": self._run, "step": step, "rng": self._rng.bit_generator.state}
            try:
                checkpoints.save(checkpoints.State(copies, values), self._path)
            except SafetensorError as error:
                raise RunError(f"Cannot write {self._path}: {error}. Free some space and run this again.") from error
            self._saved = time.monotonic()


@contextmanager
def unfinished(
    out: Path,
    module: nn.Module,
    adam: torch.optim.Adam,
    rng: np.random.Generator,
    settings: object,
    tensors: Iterable[Tensor],
) -> Iterator[Kept]:
    """A run is known by its `settings` and `tensors`. Its state is removed once the block has written `out`."""
    digest = hashlib.sha256(repr(settings).encode())
    for own in tensors:
        digest.update(own.cpu().float().numpy().tobytes())
    path, lock = (out.with_name(f".{out.name}.{ending}") for ending in ("unfinished", "lock"))
    with locked(lock, out, "tuning"):
        if out.exists():
            raise InputError(f"Another process has written {out}. Choose another --out.")
        yield Kept(path, module, adam, rng, digest.hexdigest())
        path.unlink(missing_ok=True)
        with suppress(OSError):
            lock.unlink()
