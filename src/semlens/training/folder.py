"""The output folder: the model at its top, and the record of its training under `training/`."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError

from semlens.auditing.settings import changes
from semlens.core import RunError
from semlens.core.errors import writing
from semlens.runtime.files import locked, replacing

# The version of settings.json, summary.json, learned.json and log.jsonl together.
FORMAT = 1
# Whichever of these a model has, it is moved into place last.
_CONFIGS = ("adapter_config.json", "config.json")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.record = path, path / "training"
        self.work, self.before, self.after = (self.record / name for name in ("work", "before", "after"))
        self.checkpoint = self.work / "checkpoint.safetensors"

    @property
    def has_model(self) -> bool:
        return any((self.path / name).exists() for name in _CONFIGS)

    def check_usable(self, *sources: Path) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise RunError(f"--out {self.path} is a file. Give a folder.")
        for source in filter(Path.is_dir, sources):
            if self.path.resolve().is_relative_to(source.resolve()):
                raise RunError(f"--out {self.path} is inside the input {source}. Choose another.")
        if self.path.exists() and not (self.record / "settings.json").exists():
            found = (path for path in self.path.rglob("*") if path.is_file() and not path.name.startswith("."))
            if taken := next((path for path in found if not path.is_relative_to(self.work)), None):
                raise RunError(f"{self.path} already holds {taken.relative_to(self.path)}. Choose another --out.")

    @contextmanager
    def guarded(self, to_lower: str) -> Iterator[None]:
        """Turn a full disk or device into a message. `to_lower` are the options that would save memory."""
        try:
            with writing(f"in {self.path}"):
                yield
        except SafetensorError as error:
            raise RunError(f"Cannot write in {self.path}: {error}. Free some space and run this again.") from error
        except torch.OutOfMemoryError as error:
            raise RunError(f"The device ran out of memory. Lower {to_lower}.") from error

    @contextmanager
    def locked(self) -> Iterator[None]:
        with locked(self.record / ".lock", self.path):
            self.work.mkdir(exist_ok=True)
            yield

    def read(self, name: str) -> dict[str, Any] | None:
        if not (path := self.record / f"{name}.json").exists():
            return None
        try:
            found: dict[str, Any] = json.loads(path.read_bytes())
            if found["format"] == FORMAT:
                msgspec.convert(found.get("digests", []), list[str])
                return found
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise RunError(f"{path} is damaged, or from something else. Choose another --out.") from error
        raise RunError(f"{path} is not in format {FORMAT}. If a newer semlens wrote it, upgrade.")

    def learned(self) -> list[str]:
        """The digests of the images that the model here has been trained on, by any run that led to it."""
        return list((self.read("learned") or {}).get("digests", ()))

    def write(self, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
        text = json.dumps({"format": FORMAT, **values}, indent=2)
        with replacing(self.record / f"{name}.json") as file:
            file.write(f"{text}\n".encode())
        return dict(json.loads(text))

    def claim(self, settings: Mapping[str, Any]) -> None:
        """Refuse the settings if other ones have led to a checkpoint or a model here. Else start afresh with them."""
        stored, asked = self.read("settings"), json.loads(json.dumps({"format": FORMAT, **settings}))
        if stored is not None and (changed := changes(stored, asked)):
            if self.has_model or self.checkpoint.exists():
                raise RunError(
                    f"{self.path} holds another run: its {changed[0].replace('_', ' ')} is {stored[changed[0]]!r:.200},"
                    f" not {asked.get(changed[0])!r:.200}. Choose another --out, or repeat that run's settings."
                )
            self.clear_work()
            shutil.rmtree(self.before, ignore_errors=True)
        if not self.has_model:  # These would be about a model that has been removed.
            (self.record / "summary.json").unlink(missing_ok=True)
            shutil.rmtree(self.after, ignore_errors=True)
        self.write("settings", settings)

    def publish(self, save: Callable[[Path], None]) -> None:
        """Put the model in place. Until its last file is, the folder does not load as one."""
        shutil.rmtree(draft := self.work / "model", ignore_errors=True)
        save(draft)
        for path in sorted(draft.iterdir(), key=lambda path: path.name in _CONFIGS):
            if (target := self.path / path.name).is_dir():
                shutil.rmtree(target)
            if path.is_file():  # safetensors would let only the owner read it, whatever the umask.
                shutil.copymode(self.record / "settings.json", path)
            path.replace(target)

    def conclude(self, tested: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
        """The summary, to which the model's test is added the first time."""
        if (summary := self.read("summary")) is None:
            if (progress := self.read("progress")) is None:
                raise RunError(f"{self.path} holds a model whose training/summary.json is gone. Choose another --out.")
            summary = self.write("summary", {**progress, **tested()})
            (self.record / "progress.json").unlink(missing_ok=True)
        self.clear_work()
        return summary

    def clear_work(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.work)
