"""An index: one SQLite file of scenes by the digest of their image, and of the files that show them."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semlens.core import RunError, SemlensError
from semlens.runtime.files import locked

FILE_NAME = "index.sqlite"
FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY, size INTEGER NOT NULL, modified INTEGER NOT NULL, digest TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS scenes (
    digest TEXT PRIMARY KEY, vector BLOB NOT NULL, terms TEXT NOT NULL, description TEXT NOT NULL
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Entry(NamedTuple):
    """`terms` are the confidences of entities, traits and relations, whose parts are joined by tabs."""

    vector: NDArray[np.float32]
    terms: Mapping[str, float]
    description: Mapping[str, Any]


class IndexStore:
    """Each change is one transaction, so a killed process loses at most the image that it was working on."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder, self._db = folder, db

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._db.execute("SELECT * FROM settings")}

    def update(self, **settings: Any) -> None:
        with self._db:
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            self._db.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)

    def stamps(self) -> dict[str, tuple[int, int]]:
        """Each file's size and time of change, as they were when it was read."""
        return {name: (size, time) for name, size, time in self._db.execute("SELECT name, size, modified FROM files")}

    def has(self, digest: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM scenes WHERE digest = ?", (digest,)).fetchone())

    def put(self, name: str, stamp: tuple[int, int], digest: str, entry: Entry | None) -> None:
        """With no `entry`, the file shows a scene that is already here."""
        with self._db:
            if entry:
                row = (
                    digest,
                    entry.vector.astype("<f2").tobytes(),
                    json.dumps(entry.terms),
                    json.dumps(entry.description),
                )
                self._db.execute("INSERT OR REPLACE INTO scenes VALUES (?, ?, ?, ?)", row)
            self._db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", (name, *stamp, digest))

    def remove(self, names: Collection[str]) -> None:
        """Those files, and the scenes that no file shows any more."""
        with self._db:
            self._db.executemany("DELETE FROM files WHERE name = ?", zip(names, strict=True))
            self._db.execute("DELETE FROM scenes WHERE digest NOT IN (SELECT digest FROM files)")

    def rows(self) -> Iterator[tuple[str, bytes, str, str]]:
        """Each file's name, vector, terms and caption, in order of name."""
        return self._db.execute(
            "SELECT name, vector, terms, description ->> 'caption' FROM files JOIN scenes USING (digest) ORDER BY name"
        )


@contextmanager
def open_index(folder: Path, writing: bool = False) -> Iterator[IndexStore]:
    """It has one writer at a time, and any number of readers meanwhile."""
    path = folder / FILE_NAME
    absent = RunError(f"{folder} holds no index. Make one with: semlens index PHOTOS --out {folder}")
    if not (writing or path.is_file()):
        raise absent
    with ExitStack() as stack:
        if writing:
            stack.enter_context(locked(folder / ".lock", folder, "indexing into"))
        try:
            db = stack.enter_context(closing(sqlite3.connect(path, timeout=60)))
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise RunError(f"{folder} was written by a newer semlens (format {version}). Upgrade semlens.")
            if not version:
                if not writing:
                    raise absent
                db.executescript(_SCHEMA)
            try:
                yield IndexStore(folder, db)
            except SemlensError:
                if not version and not db.execute("SELECT 1 FROM scenes").fetchone():
                    stack.close()
                    _remove(folder)
                raise
        except sqlite3.DatabaseError as error:
            raise RunError(
                f"Cannot use {path}: {error}. Check the folder and the free space, or choose another."
            ) from error


def _remove(folder: Path) -> None:
    """Bad options leave no empty index behind."""
    for name in (FILE_NAME, ".lock"):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
