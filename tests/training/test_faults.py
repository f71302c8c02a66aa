"""What every kind of training shares: a full disk or device, Ctrl-C, and a folder that is not as it was left."""

import json
import resource
import signal
import threading
from contextlib import contextmanager

import numpy as np
import pytest
import torch

from semlens.core import RunError
from semlens.runtime import checkpoints
from semlens.training.logbook import Logbook
from semlens.training.shelf import Shelf


@pytest.fixture(params=["recipe", "commonsense"])
def words(request, tmp_path):
    """A quick command that trains into `out`."""
    rng, out = np.random.default_rng(0), ("--out", tmp_path / "out")
    if request.param == "recipe":
        np.save(tmp_path / "images.npy", rng.integers(256, size=(20, 16, 16), dtype=np.uint8))
        return "train", tmp_path / "images.npy", "--recipe", "seed", "--set", "teacher=false", "--steps", 2, *out
    (videos := tmp_path / "videos").mkdir()
    np.save(videos / "a.npy", rng.random((3, 5)))
    (tmp_path / "v2c.json").write_text(json.dumps([{"video": "a", "caption": "A man runs", "intention": ["to win"]}]))
    sizes = "--width", 64, "--epochs", 2, "--seed", 10**30
    return "commonsense", "train", tmp_path / "v2c.json", "--videos", videos, *sizes, *out


@contextmanager
def files_limited_to(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_run_outlasts_a_full_disk_and_leaves_a_readable_model(words, command, tmp_path, untaught, world):
    with files_limited_to(200_000):
        status, _, errors = command(*words)
    assert status == 2 and "Free some space" in errors and not (tmp_path / "out/config.json").exists()
    assert command(*words)[0] == command(*words)[0] == 0 and not (tmp_path / "out/training/work").exists()
    assert len({path.stat().st_mode for path in (tmp_path / "out").glob("*.*")}) == 1

    status, _, errors = command("train", world, "--model", untaught, "--read", "logits", "--out", tmp_path / "out")
    assert status == 2 and "holds another run" in errors
    (tmp_path / "out/training/summary.json").unlink()
    assert "summary.json is gone" in command(*words)[2]


@pytest.mark.parametrize(
    ("fault", "status", "message"), [(KeyboardInterrupt, 130, "continues"), (torch.OutOfMemoryError, 2, "Lower --")]
)
def test_a_stop_gets_a_message(words, command, monkeypatch, fault, status, message):
    def fail(*_):
        raise fault

    monkeypatch.setattr(checkpoints, "save", fail)
    found, _, errors = command(*words)
    assert found == status and message in errors


def test_a_full_disk_reaches_the_caller_of_the_logbook(tmp_path):
    threads, log = threading.active_count(), Logbook(tmp_path, 0)
    assert threading.active_count() == threads
    with files_limited_to(2000), pytest.raises(OSError, match="too large"):
        for step in range(1000):
            log.add({"step": step, "loss": 1.0})
    log.close()


def test_prepared_work_that_is_damaged_is_named(tmp_path):
    (shelf := Shelf(tmp_path)).put("lessons", {"dog": 0.5})
    next(tmp_path.glob("*/lessons")).write_bytes(b"")
    for read in (lambda: shelf.get("lessons", dict), lambda: shelf.features("lessons"), lambda: shelf.features("gone")):
        with pytest.raises(RunError, match="missing or damaged"):
            read()
