"""The folder of `nav train`: its settings, the state to continue from, the log, and at last the agent."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from semlens.core import InputError
from semlens.navigation.checkpoints import NAME, Checkpoint, Origin, read_checkpoint
from semlens.navigation.compiling import Array
from semlens.runtime.files import write_file

_STATE = "unfinished.safetensors"


class RunFolder:
    """Both the state and the agent hold the run's settings and its log, so each write of either is whole."""

    def __init__(self, path: Path, origin: Origin) -> None:
        self.path, self.origin = path, origin

    @contextmanager
    def claimed(self) -> Iterator[tuple[Checkpoint | None, bool]]:
        """What this same run has written so far, and whether that is the finished agent."""
        written = [self.path / name for name in (NAME, _STATE) if (self.path / name).exists()]
        try:
            if not written and self.path.exists() and any(not own.name.startswith(".") for own in self.path.iterdir()):
                raise InputError(f"{self.path} holds other files. Choose another --out.")
            self.path.mkdir(parents=True, exist_ok=True)
            (lock := FileLock(self.path / ".lock", timeout=0)).acquire()
        except Timeout as error:
            raise InputError(f"Another process is training in {self.path}. Choose another --out.") from error
        except OSError as error:
            raise InputError(f"Cannot write in {self.path}: {error.strerror}. Choose another --out.") from error
        try:
            found = read_checkpoint(written[0]) if written else None
            if found and (changed := _changed(_asked(found.origin), _asked(self.origin))):
                raise InputError(f"{self.path} holds another run, which differs in: {changed}. Choose another --out.")
            yield found, self.path / NAME in written
        finally:
            lock.release()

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
