"""The registry: an SQLite file of secret keys, to which rows are only ever added."""

import os
import secrets
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from semlens.core import InputError

type File = str | os.PathLike[str]

FORMAT = 1
MAX_KEYS = 100_000
SECRET_BYTES = 32
_MAX_NAME = 200
_APPLICATION = int.from_bytes(b"slwm")
_WAIT_SECONDS = 60
_TABLES = (
    "CREATE TABLE guide (secret BLOB NOT NULL)",
    "CREATE TABLE keys (folded TEXT UNIQUE NOT NULL, name TEXT NOT NULL, secret BLOB NOT NULL)",
    "CREATE TABLE planes (name TEXT UNIQUE NOT NULL, tensors BLOB NOT NULL)",
    "CREATE TABLE shifts (floats BLOB NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


class Keys(NamedTuple):
    """`secrets` has each owner's bytes in turn. All marks share the `guide`, by which a crop is found."""

    path: Path
    names: tuple[str, ...]
    secrets: bytes
    guide: bytes

    def __repr__(self) -> str:
        return f"<{len(self.names)} keys>"

    def only(self, name: str) -> Keys:
        wanted = _folded(name)
        for index, own in enumerate(self.names):
            if _folded(own) == wanted:
                return Keys(self.path, (own,), self.secrets[index * SECRET_BYTES :][:SECRET_BYTES], self.guide)
        raise InputError(f"{self.path} has no key for {name!r:.80}. Make one with `semlens watermark keygen`.")


def watermark_keygen(registry: File, name: str | Sequence[str]) -> dict[str, Any]:
    """Give an owner, or each of several, a new secret key. The registry is made if need be.

    If any of them has a key already, none is added.
    """
    names = [_checked(own) for own in ([name] if isinstance(name, str) else name)]
    if len(set(map(_folded, names))) < len(names):
        raise InputError("A name is given twice, perhaps in another case. Give each once.")
    with opened(registry, "create") as database:
        for own in names:
            try:
                row = (_folded(own), own, secrets.token_bytes(SECRET_BYTES))
                database.execute("INSERT INTO keys VALUES (?, ?, ?)", row)
            except sqlite3.IntegrityError:
                raise InputError(
                    f"{own!r} has a key in {registry} already, which stays. Choose another name."
                ) from None
        if (count := database.execute("SELECT count(*) FROM keys").fetchone()[0]) > MAX_KEYS:
            raise InputError(f"{registry} would have over {MAX_KEYS:,} keys. Begin another registry.")
    return {"registry": os.fspath(registry), "added": names, "keys": count}


def watermark_list(registry: File) -> list[dict[str, Any]]:
    """The owners, oldest first, and whether a generator has been tuned for each."""
    with opened(registry) as database:
        rows = database.execute("SELECT name, name IN (SELECT name FROM planes) FROM keys ORDER BY rowid")
        return [{"owner": name, "tuned": bool(tuned)} for name, tuned in rows]


def read_keys(registry: File) -> Keys:
    with opened(registry) as database:
        rows = database.execute("SELECT name, secret FROM keys ORDER BY rowid").fetchall()
        [[guide]] = database.execute("SELECT secret FROM guide")
    return Keys(_file(registry), tuple(row[0] for row in rows), b"".join(row[1] for row in rows), guide)


@contextmanager
def opened(registry: File, mode: str = "read") -> Iterator[sqlite3.Connection]:
    """One transaction, to `read`, `write` or `create`. Writers wait their turn."""
    path = _file(registry)
    try:
        if mode == "create" and not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
        if not path.is_file() or (mode != "create" and not path.stat().st_size):
            raise InputError(f"There is no registry {path}. Make one with `semlens watermark keygen {path} NAME`.")
        with closing(sqlite3.connect(path.absolute(), timeout=_WAIT_SECONDS, autocommit=True)) as database:
            database.execute("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
            if not (new := mode == "create" and not path.stat().st_size):
                _check_format(path, database)
            if mode != "read":
                path.chmod(0o600)
            if new:
                for statement in _TABLES:
                    database.execute(statement)
                database.execute("INSERT INTO guide VALUES (?)", [secrets.token_bytes(SECRET_BYTES)])
            yield database
            database.execute("COMMIT")
    except (sqlite3.OperationalError, OSError) as error:
        raise InputError(f"Cannot use the registry {path}: {getattr(error, 'strerror', error)}.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged, or is no registry. Give the file that `keygen` made.") from error


def _check_format(path: Path, database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise sqlite3.DatabaseError
    if database.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
        raise InputError(f"{path} is not in format {FORMAT}. If a newer semlens wrote it, upgrade.")


def _file(registry: File) -> Path:
    path = Path(registry)
    return path / "registry.sqlite" if path.is_dir() else path


def _checked(name: str) -> str:
    if not (name := name.strip()) or len(name) > _MAX_NAME or not name.isprintable():
        raise InputError(f"{name!r:.80} cannot be an owner's name. Give 1 to {_MAX_NAME} printable characters.")
    return name


def _folded(name: str) -> str:
    """Names that differ only in case, or in how an accent is stored, are one owner's."""
    return unicodedata.normalize("NFKC", name.strip()).casefold()
