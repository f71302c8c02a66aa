import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import semlens
from semlens.attribution.registry import read_keys
from semlens.core import InputError


def test_keys_are_private_and_never_shown(tmp_path, command):
    path, before = tmp_path / "new/keys", os.umask(0)
    try:
        printed = [command("watermark", "keygen", path, "ann", "--json"), command("watermark", "list", path)]
    finally:
        os.umask(before)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert printed[1][1] == "ann\n" and len(printed[0][1]) < len(str(path)) + 50
    assert repr(read_keys(path)) == "<1 keys>"


def test_a_name_that_sqlite_would_read_as_a_uri_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    semlens.watermark_keygen("file:keys", "ann")
    assert [path.name for path in tmp_path.iterdir()] == ["file:keys"]


def test_no_key_is_overwritten_and_a_refused_call_adds_none(tmp_path):
    semlens.watermark_keygen(tmp_path, "Zoë")
    before = read_keys(tmp_path)
    for names in (["new", " ZOE\u0308"], ["twice", "twice"], ["new", ""], ["a\nb"]):
        with pytest.raises(InputError):
            semlens.watermark_keygen(tmp_path, names)
    assert read_keys(tmp_path) == before and before.only("zoë").names == ("Zoë",)


def test_writers_at_once_lose_nothing(tmp_path):
    def write(prefix):
        code = f"import semlens\nfor n in range(15): semlens.watermark_keygen('keys', '{prefix}%d' % n)"
        subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, "abc"))
    keys = read_keys(tmp_path / "keys")
    assert len({keys.only(name).secrets for name in keys.names}) == 45


def test_another_file_is_left_as_it_is(tmp_path):
    (text := tmp_path / "notes.txt").write_text("mine" * 100)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE mine (x)")
    for path in (text, other):
        before = path.read_bytes(), path.stat().st_mode
        with pytest.raises(InputError, match="is no registry"):
            semlens.watermark_keygen(path, "ann")
        assert (path.read_bytes(), path.stat().st_mode) == before
    with pytest.raises(InputError, match="There is no registry"):
        semlens.watermark_list(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
