import sqlite3
import threading
from contextlib import closing

import pytest

from semlens.core import RunError
from semlens.runtime import RunStore, prefetched, replacing


def test_a_store_keeps_its_work_and_admits_one_holder(tmp_path):
    for value in (b"old", b"new"):
        with closing(RunStore(tmp_path)) as store:
            with pytest.raises(RunError, match="Another process"):
                RunStore(tmp_path)
            store.put("key", value, 1.5)
    with closing(RunStore(tmp_path)) as store:
        assert (store.get("key"), store.get("other"), store.totals()) == (b"new", None, (1, 3.0))


def test_a_newer_or_foreign_store_is_left_untouched(tmp_path):
    path = tmp_path / "run.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    for content, message in ((path.read_bytes(), "newer semlens"), (b"not a database" * 99, "Cannot use")):
        path.write_bytes(content)
        with pytest.raises(RunError, match=message):
            RunStore(tmp_path)
        assert path.read_bytes() == content


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a", "old")]


def test_the_next_item_is_prepared_while_this_one_is_in_hand_and_no_more():
    prepared = [threading.Event() for _ in range(4)]
    with closing(prefetched(lambda index: prepared[index].set(), range(4))) as items:
        assert next(items)[0] == 0
        assert prepared[1].wait(10)
    assert not prepared[2].is_set()
