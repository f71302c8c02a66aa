"""The run store: one SQLite file that holds a run's settings and its finished work."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from semlens.core import RunError

FILE_NAME = "run.sqlite"
FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE work (key TEXT PRIMARY KEY, value BLOB NOT NULL, seconds REAL NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class RunStore:
    """Each `put` is one transaction, so a killed process loses only what it had not yet put.

    One process holds a store at a time. The lock is SQLite's own, which the system frees if that process dies.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RunError(f"Cannot make the folder {folder}: {error.strerror}. Choose another --out.") from error
        with self._explained():
            self._db = sqlite3.connect(folder / FILE_NAME, timeout=0, check_same_thread=False)
        try:
            self._open()
        except RunError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def settings(self) -> dict[str, Any]:
        with self._explained():
            return {name: json.loads(value) for name, value in self._db.execute("SELECT * FROM settings")}

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        with self._explained(), self._db:
            self._db.execute("DELETE FROM settings")
            self._db.executemany("INSERT INTO settings VALUES (?, ?)", rows)

    def get(self, key: str) -> bytes | None:
        with self._explained():
            row = self._db.execute("SELECT value FROM work WHERE key = ?", (key,)).fetchone()
        return None if row is None else row[0]

    def put(self, key: str, value: bytes, seconds: float) -> None:
        """Store `value`, and add `seconds` to the time that this key has taken."""
        with self._explained(), self._db:
            self._db.execute(
                "INSERT INTO work VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?2, seconds = seconds + ?3",
                (key, value, seconds),
            )

    def totals(self) -> tuple[int, float]:
        """How many keys are stored, and the seconds that they took."""
        with self._explained():
            count, seconds = self._db.execute("SELECT count(*), total(seconds) FROM work").fetchone()
        return count, seconds

    def _open(self) -> None:
        with self._explained():
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise RunError(f"{self._folder} was written by a newer semlens (format {version}). Upgrade semlens.")
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            if version == 0:
                self._db.executescript(_SCHEMA)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        path = self._folder / FILE_NAME
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise RunError(f"Another process is using {self._folder}. Wait, or choose another --out.") from error
            if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise RunError(f"Cannot write {path}: {error}. Free some space and run this again.") from error
            raise RunError(f"Cannot use {path}: {error}. Choose another --out.") from error
