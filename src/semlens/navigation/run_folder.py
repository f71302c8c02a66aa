"""The folder of `nav train`: its settings, the state to continue from, the log, and at last the agent."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from semlens.core import InputError
from semlens.navigation.checkpoints import NAME, Checkpoint, Origin, read_checkpoint
from semlens.navigation.compiling import Array
from semlens.runtime.files import training_lock, write_file

_STATE = "unfinished.safetensors"


class RunFolder:
    """Both the state and the agent hold the run's settings and its log, so each write of either is whole."""

    def __init__(self, path: Path, origin: Origin) -> None:
        self.path, self.origin = path, origin

    def settings(self) -> dict[str, Any]:
        """Those with which this agent began here, so that it continues with them whatever the defaults are now."""
        origin = found.origin if (found := self._found()) else None
        return dict(origin.settings.get("learner", {})) if origin and origin.agent == self.origin.agent else {}

    @contextmanager
    def claimed(self) -> Iterator[tuple[Checkpoint | None, bool]]:
        """What this same run has written so far, and whether that is the finished agent."""
        ours = any((self.path / name).exists() for name in (NAME, _STATE))
        if not ours and any(self.path.glob("[!.]*")):
            raise InputError(f"{self.path} holds other files. Choose another --out.")
        with training_lock(self.path / ".lock", self.path):
            found = self._found()
            if found and (changed := _changed(_asked(found.origin), _asked(self.origin))):
                raise InputError(f"{self.path} holds another run, which differs in: {changed}. Choose another --out.")
            yield found, (self.path / NAME).exists()

    def _found(self) -> Checkpoint | None:
        return next((read_checkpoint(self.path / own) for own in (NAME, _STATE) if (self.path / own).exists()), None)

    def save(self, tensors: dict[str, Array], log: list[dict[str, float]], goals: tuple[str, ...] | None) -> Checkpoint:
        """The finished agent if the `goals` that it knows are given, and else the state."""
        origin = msgspec.structs.replace(self.origin, log=log, goals=self.origin.goals if goals is None else goals)
        (written := Checkpoint(origin, tensors)).save(self.path / (_STATE if goals is None else NAME))
        if log:
            write_file(self.path / "log.jsonl", "".join(f"{json.dumps(row)}\n" for row in log).encode())
        if goals is not None:
            (self.path / _STATE).unlink(missing_ok=True)
        return written


def _asked(origin: Origin) -> dict[str, Any]:
    asked: dict[str, Any] = json.loads(
        msgspec.json.encode({"agent": origin.agent, "worlds": origin.worlds, **origin.settings})
    )
    return {**asked.pop("learner", {}), **asked}


def _changed(first: dict[str, Any], second: dict[str, Any]) -> str:
    return ", ".join([name for name in first | second if first.get(name) != second.get(name)][:3])
