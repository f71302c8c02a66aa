"""The folder of `nav train`: its settings, the state to continue from, the log, and at last the agent."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from semlens.core import InputError
from semlens.navigation.checkpoints import NAME, Checkpoint, Origin, read_checkpoint, read_origin
from semlens.navigation.compiling import Array
from semlens.runtime.files import locked, write_file

_STATE = "unfinished.safetensors"

type Log = list[dict[str, float]]


class RunFolder:
    """Both the state and the agent hold the run's settings and its log, so each write of either is whole."""

    def __init__(self, path: Path, origin: Origin) -> None:
        self.path, self.origin = path, origin

    def settings(self) -> dict[str, Any]:
        """Those with which this agent began here, so that it continues with them whatever the defaults are now."""
        origin = read_origin(latest) if (latest := self._latest()) else None
        return dict(origin.learner) if origin and origin.agent == self.origin.agent else {}

    @contextmanager
    def claimed(self) -> Iterator[tuple[Checkpoint | None, bool]]:
        """What this same run has written so far, and whether that is the finished agent."""
        if any(self.path.glob("[!.]*")) and not self._latest():
            raise InputError(f"{self.path} holds other files. Choose another --out.")
        with locked(self.path / ".lock", self.path):
            found = read_checkpoint(latest) if (latest := self._latest()) else None
            if found and (changed := _changed(_asked(found.origin), _asked(self.origin))):
                raise InputError(f"{self.path} holds another run, which differs in: {changed}. Choose another --out.")
            for draft in self.path.glob(f".{'[0-9a-f]' * 32}.partial"):  # Left by a kill.
                draft.unlink()
            yield found, latest == self.path / NAME

    def show(self, files: Mapping[str, bytes]) -> None:
        """Write these before the checkpoint that they tell of, so that a kill between the two leaves none out."""
        for name, data in files.items():
            write_file(self.path / name, data)

    def save(self, state: dict[str, Array], log: Log) -> None:
        """What to continue from."""
        self.show({"log.jsonl": "".join(f"{json.dumps(row)}\n" for row in log).encode()} if log else {})
        Checkpoint(msgspec.structs.replace(self.origin, log=log), state).save(self.path / _STATE)

    def finish(self, tensors: dict[str, Array], log: Log, goals: Sequence[str]) -> Checkpoint:
        """The agent, with the goals that it knows."""
        agent = Checkpoint(msgspec.structs.replace(self.origin, log=log, goals=tuple(goals)), tensors)
        agent.save(self.path / NAME)
        (self.path / _STATE).unlink(missing_ok=True)
        return agent

    def _latest(self) -> Path | None:
        return next(filter(Path.exists, (self.path / NAME, self.path / _STATE)), None)


def _asked(origin: Origin) -> dict[str, Any]:
    asked: dict[str, Any] = json.loads(
        msgspec.json.encode({"agent": origin.agent, "worlds": origin.worlds, **origin.settings})
    )
    return {**asked.pop("learner", {}), **asked}


def _changed(first: dict[str, Any], second: dict[str, Any]) -> str:
    return ", ".join([name for name in first | second if first.get(name) != second.get(name)][:3])
