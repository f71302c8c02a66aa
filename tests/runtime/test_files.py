from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from semlens.core import InputError
from semlens.runtime.files import write_file


def test_writers_at_once_leave_one_whole_file(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: write_file(tmp_path / "out", bytes([number]) * 2**18), range(100)))
    [path] = tmp_path.iterdir()
    data = path.read_bytes()
    assert (len(data), len(set(data))) == (2**18, 1)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    write_file(path := tmp_path / ("x" * 250), b"old")
    with monkeypatch.context() as full, pytest.raises(InputError, match="No space"):
        full.setattr(Path, "open", lambda *_: open("/dev/full", "wb"))  # noqa: PTH123, SIM115
        write_file(path, b"new")
    assert [own.read_bytes() for own in tmp_path.iterdir()] == [b"old"]
